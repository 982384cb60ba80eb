"""Starting a hub, and taking its accounts away afterwards."""

import contextlib
import fcntl
import os
import shutil
import socket
import ssl
from collections.abc import Iterator
from pathlib import Path

from jupyterhub.app import JupyterHub

from course_lib.teaching import confinement
from course_lib.teaching.errors import CourseError
from course_lib.teaching.hub import jupyterhub_config, roster
from course_lib.teaching.hub.accounts import Hub

_NOBODY = 65534


def address(ip: str | None, certificate: Path | None, key: Path | None) -> str:
    """Where to listen. Passwords never cross a network in the clear.

    >>> address(None, None, None)
    '127.0.0.1'
    """
    if not certificate:
        if key or ip not in (None, "127.0.0.1"):
            raise CourseError("With no --certificate, the hub listens on 127.0.0.1 only.")
        return "127.0.0.1"
    try:
        ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER).load_cert_chain(certificate, key, password="")
    except OSError as error:
        raise CourseError(f"--certificate and --key must be a pair of PEM files: {error}") from None
    return ip or "0.0.0.0"


def _require_root() -> None:
    if os.geteuid() != 0:
        raise CourseError("A hub has an account for each attendee, so run this with sudo.")


@contextlib.contextmanager
def _in_charge_of(hub: Hub) -> Iterator[None]:
    folder = os.open(hub.folder, os.O_RDONLY)
    try:
        fcntl.flock(folder, fcntl.LOCK_EX | fcntl.LOCK_NB)
        yield
    except BlockingIOError:
        raise CourseError(f"The hub in {hub.folder} is running. Stop it first.") from None
    finally:
        os.close(folder)


def serve(
    names: Path, folder: Path, ip: str | None, port: int, certificate: Path | None, key: Path | None
) -> None:
    """Serve everyone on the list, until interrupted."""
    listed, ip, hub = roster.read_names(names), address(ip, certificate, key), Hub(folder.resolve())
    _require_root()
    if not shutil.which("configurable-http-proxy"):
        raise CourseError("JupyterHub needs its proxy: `apt install node-configurable-http-proxy`.")
    trial = jupyterhub_config.as_attendee(_NOBODY, _NOBODY)
    if reason := confinement.why_not(trial, confinement.environment()):
        raise CourseError(f"Attendees cannot be kept apart here: {reason}. See docs/hub.md.")
    files = [str(path.resolve()) if path else "" for path in (certificate, key or certificate)]

    hub.create()
    with _in_charge_of(hub):
        if not (hub.folder / "jupyterhub-proxy.pid").exists():  # else JupyterHub ends that proxy
            socket.create_server((ip, port)).close()  # says so plainly if the port is taken
        try:
            accounts = [attendee.account for attendee in hub.admit(listed)]
            host = "127.0.0.1" if ip == "127.0.0.1" else socket.getfqdn()
            print(f"The usernames and passwords are in {hub.passwords}.")
            print(f"Open http{'s' * bool(certificate)}://{host}:{port}. Ctrl+C stops.", flush=True)
            os.chdir(hub.folder)
            # Debian keeps the proxy's libraries here, where only Debian's own Node.js looks.
            os.environ.setdefault("NODE_PATH", "/usr/share/nodejs")
            JupyterHub.instance(config=jupyterhub_config.settings(accounts, ip, port, *files))
            JupyterHub.launch_instance([])
        finally:
            hub.lock()


def remove_accounts(folder: Path) -> None:
    _require_root()
    hub = Hub(folder.resolve())
    with _in_charge_of(hub) if hub.folder.exists() else contextlib.nullcontext():
        print(f"{len(hub.remove_accounts())} accounts are removed. No file was deleted.")
