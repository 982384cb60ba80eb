"""An attendee's server: make or update their workspace, and open it at lesson 00.

A hub's spawner runs this module, as the attendee, in place of `jupyterhub-singleuser`.
"""

import os
import sys
import tempfile
from pathlib import Path

from course_lib.teaching.display.pages import STYLE_SETTINGS
from course_lib.teaching.material import FIRST_LESSON
from course_lib.teaching.workspace import Workspace
from course_lib.teaching.workspace.files import write_whole

_NEWS = ".jupyter/lab/user-settings/@jupyterlab/apputils-extension/notification.jupyterlab-settings"


def main() -> None:
    from jupyterhub.singleuser import main as serve

    root = Path(os.environ.get("COURSE_WORKSPACE") or Path.home()).expanduser().resolve()
    Workspace(root).init()
    if not (Path.home() / _NEWS).exists():  # the offer of news would cover a corner of the lesson
        write_whole(Path.home() / _NEWS, b'{"fetchNews": "false"}')
    os.chdir(root)
    with tempfile.TemporaryDirectory() as sockets:
        # Anyone on the machine could listen to a kernel's TCP port. A socket file is private.
        os.environ["JUPYTER_RUNTIME_DIR"] = sockets
        settings = {
            "KernelManager.transport": "ipc",
            "ServerApp.root_dir": root,
            "ServerApp.default_url": f"/lab/tree/{FIRST_LESSON}",
            # The account has no shell, and a login shell would reset the PATH.
            "ServerApp.terminado_settings": {"shell_command": ["bash"]},
            "ServerApp.tornado_settings": STYLE_SETTINGS,
            "LabApp.custom_css": True,
            "ContentsManager.pre_save_hook": "course_lib.teaching.command.lab.keep_still_pictures",
        }
        sys.argv += [f"--{name}={value}" for name, value in settings.items()]
        os.environ["SHELL"] = "/bin/bash"
        serve()


if __name__ == "__main__":
    main()
