"""`course hub`: one JupyterHub for a whole room. docs/hub.md is its manual.

roster               the list of names, and each name's account and password
accounts             the system's accounts, and the folder that holds everything
jupyterhub_config    JupyterHub's settings
attendee             what the hub starts for each person who signs in
serving              the command, which puts these together
"""
