"""Starting JupyterLab on a workspace."""

import os
import sys
from typing import Any

from course_lib.teaching.display.pages import STYLE_SETTINGS
from course_lib.teaching.errors import CourseError
from course_lib.teaching.machine import why_unavailable
from course_lib.teaching.material import FIRST_LESSON
from course_lib.teaching.workspace import Workspace

WIDGET = "application/vnd.jupyter.widget-view+json"


def _setting(option: str) -> str:
    """The setting that an option names.

    >>> _setting("--ServerApp.ip=::1"), _setting("--allow-root")
    ('ip', 'allow_root')
    """
    return option.partition("=")[0].rpartition(".")[2].lstrip("-").replace("-", "_")


def _without_announcements(_handler: Any, page: dict[str, Any]) -> dict[str, Any]:
    """Jupyter's offer of news would cover a corner of the first lesson, even with the news off."""
    plugin = "@jupyterlab/apputils-extension:announcements"
    return page | {"disabledExtensions": [*page.get("disabledExtensions", ()), plugin]}


def keep_still_pictures(model: dict[str, Any], **_: Any) -> None:
    """Save a picture with sliders as its still picture: the sliders will not outlive the kernel."""
    for cell in model["content"]["cells"] if model["type"] == "notebook" else ():
        for data in (output.get("data", {}) for output in cell.get("outputs", ())):
            if "image/png" in data:
                data.pop(WIDGET, None)


def launch(workspace: Workspace, options: list[str]) -> None:
    """Serve on localhost only, behind Jupyter's token, until interrupted."""
    if reason := why_unavailable(["jupyterlab"]):
        raise CourseError(reason)
    from jupyterlab.labapp import LabApp

    # Kernels and terminals must find this environment, even if it was never activated.
    os.environ["PATH"] = os.path.dirname(sys.executable) + os.pathsep + os.environ.get("PATH", "")
    os.environ["JUPYTER_PREFER_ENV_PATH"] = "1"
    os.chdir(workspace.root)
    defaults = {
        "ServerApp.ip": "localhost",
        "ServerApp.root_dir": str(workspace.root),
        "ServerApp.allow_root": "True",  # containers and WSL often have no other user
        "LabApp.default_url": f"/lab/tree/{FIRST_LESSON}",
        "ContentsManager.pre_save_hook": f"{__name__}.keep_still_pictures",
        "LabApp.custom_css": "True",
        "LabApp.news_url": "None",
        "LabApp.check_for_updates_class": "jupyterlab.NeverCheckForUpdate",
    }
    # Jupyter refuses a setting that is given twice, so the user's own replace these.
    given = {_setting(option) for option in options}
    chosen = [f"--{key}={value}" for key, value in defaults.items() if _setting(key) not in given]
    style = {} if "custom_css" in given else STYLE_SETTINGS
    LabApp.serverapp_config["tornado_settings"] = {
        "page_config_hook": _without_announcements,
        **style,
    }
    if os.name == "posix":  # Jupyter may otherwise start a login shell, which resets the PATH
        shell = os.environ.get("SHELL") or "sh"
        LabApp.serverapp_config["terminado_settings"] = {"shell_command": [shell]}
    LabApp.launch_instance(argv=[*chosen, *options])
