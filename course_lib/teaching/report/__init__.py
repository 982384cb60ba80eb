"""`course report`: who has solved what, and where the room is stuck.

files, hand_ins    finding the answers in a folder or a zip file
confined           checking one of them where it can do no harm
grading            checking them all
formats            the tables, the CSV file and the heat map
reporting          the command: once, or all through a class
"""
