"""JupyterHub's settings for a room, with its own PAM authenticator and local spawner."""

import pwd
import secrets
import sys
from collections.abc import Collection
from typing import Any

from jupyterhub.utils import random_port
from traitlets.config import Config

from course_lib.teaching import confinement

_SERVER = [sys.executable, "-P", "-m", "course_lib.teaching.hub.attendee"]
"""Without -P, an attendee who saved a `random.py` could never start their server again."""


def as_attendee(uid: int, gid: int, *options: str) -> list[str]:
    """The first words of a command that sees the installed software, and runs as this user.

    An account alone would let an attendee read whatever the instructor has left world-readable.
    The network and the devices are the machine's: the server needs the hub, and may have a GPU.
    """
    machine = confinement.mount("--dev-bind", "/dev")
    for folder in ("/etc", "/sys", "/run/systemd/resolve", "/usr/local/cuda"):
        machine += confinement.mount("--ro-bind-try", folder)
    for folder in ("/tmp", "/dev/shm"):
        machine += ["--perms", "1777", "--tmpfs", folder]
    user = [f"--reuid={uid}", f"--regid={gid}", "--clear-groups", "--inh-caps=-all"]
    return [*confinement.bubblewrap(*machine, *options), "setpriv", *user]


def _confine(spawner: Any) -> None:
    user = pwd.getpwnam(spawner.user.name)
    home = [*confinement.mount("--bind", user.pw_dir), "--chdir", user.pw_dir]
    spawner.cmd = [*as_attendee(user.pw_uid, user.pw_gid, *home), *_SERVER]


def settings(accounts: Collection[str], ip: str, port: int, certificate: str, key: str) -> Config:
    c = Config()
    c.JupyterHub.ip, c.JupyterHub.port = ip, port
    c.JupyterHub.ssl_cert, c.JupyterHub.ssl_key = certificate, key
    c.JupyterHub.hub_bind_url = f"http://127.0.0.1:{random_port()}"
    c.ConfigurableHTTPProxy.api_url = f"http://127.0.0.1:{random_port()}"

    # The hub remembers nobody, so a cookie or a token is worthless once its owner is off the list.
    c.JupyterHub.db_url = "sqlite://"
    c.JupyterHub.cookie_secret = secrets.token_bytes(32)
    c.JupyterHub.authenticator_class = "pam"
    c.Authenticator.allowed_users = set(accounts)
    c.Authenticator.allow_existing_users = False

    c.JupyterHub.spawner_class = "localprocess"
    c.Spawner.pre_spawn_hook = _confine
    c.LocalProcessSpawner.popen_kwargs = {"preexec_fn": None}  # `_confine` changes the user
    c.Spawner.env_keep = ["CUDA_VISIBLE_DEVICES"]
    c.Spawner.environment = confinement.environment()
    c.Spawner.disable_user_config = True
    c.Spawner.http_timeout = c.Spawner.start_timeout = 300  # a whole room signs in at once
    return c
