"""Running a program where it sees the installed software and nobody's files, with bubblewrap.

The report confines each hand-in this way, and the hub each attendee. Such a program starts in an
empty file system, so whatever is not listed here does not exist for it.
"""

import os
import shutil
import site
import subprocess
import sys
from collections.abc import Mapping, Sequence
from pathlib import Path

import course_lib
from course_lib.teaching import material

_PACKAGE = Path(course_lib.__file__).resolve().parent
_SOFTWARE = ("bin", "sbin", "lib", "lib64", "libexec", "include", "pyvenv.cfg")
_SETTINGS = ("etc/jupyter", "share/jupyter")
_SYSTEM = ("/usr/share", "/etc/ld.so.cache", "/etc/alternatives", "/sys/devices/system/cpu")


def _user_packages() -> list[str]:
    return [site.getusersitepackages()] if site.ENABLE_USER_SITE else []


def _software() -> list[str]:
    """The system's programs, this Python and the course.

    Only parts of a prefix or a checkout are taken, since people keep their own files in those too.
    """
    prefixes = ["/", "/usr", "/usr/local", sys.base_prefix, sys.prefix]
    python = Path(sys.executable)
    while python.is_symlink():
        python = Path(os.path.normpath(python.parent / python.readlink()))
        prefixes.append(str(python.parent.parent))
    parts = [Path(prefix, part) for prefix in prefixes for part in (*_SOFTWARE, *_SETTINGS)]
    course = [_PACKAGE, material.NOTEBOOKS, material.EXERCISES, material.SOLUTIONS]
    course += [material.RESULTS, material.MANUAL]
    paths = [*parts, *_SYSTEM, *site.getsitepackages(), *_user_packages(), *course]
    return [path for path in dict.fromkeys(map(str, paths)) if os.path.exists(path)]


def mount(how: str, path: str) -> list[str]:
    """The options that show a path at its own place. `--dir` lets any user get to it."""
    return ["--dir", os.path.dirname(path), how, path, path]


def bubblewrap(*options: str) -> list[str]:
    """The first words of a confined command. What it starts ends when it does, or its parent."""
    words = [shutil.which("bwrap") or "bwrap", "--die-with-parent", "--new-session"]
    words += ["--unshare-pid", "--unshare-ipc", "--proc", "/proc", *options]
    for path in _software():  # last, so that an empty /tmp does not cover a Python that is in /tmp
        words += mount("--ro-bind", path)
    return [*words, "--remount-ro", "/", "--"]


def environment() -> dict[str, str]:
    """All the variables that a confined program gets. The caller's own may hold secrets."""
    folders = [os.path.dirname(sys.executable), "/usr/local/bin", "/usr/bin", "/bin"]
    installed = str(_PACKAGE.parent) in site.getsitepackages()
    search_path = [*([] if installed else [str(_PACKAGE.parent)]), *_user_packages()]
    return {
        "PATH": os.pathsep.join(folders),
        "PYTHONPATH": os.pathsep.join(search_path),
        "LANG": "C.UTF-8",
        "OMP_NUM_THREADS": "1",  # many run at once
        "COURSE_PATIENCE": os.environ.get("COURSE_PATIENCE", "1"),
    }


def why_not(command: Sequence[str], variables: Mapping[str, str]) -> str:
    """Why Python cannot load the course after these first words; empty if it can."""
    if sys.platform != "linux":
        return "it needs Linux"
    if not shutil.which("bwrap"):
        return "it needs bubblewrap 0.8 or newer (`apt install bubblewrap`)"
    probe = [*command, sys.executable, "-c", "import course_lib.teaching.catalog"]
    done = subprocess.run(probe, env=variables, capture_output=True, text=True, errors="replace")
    last_words = done.stderr.strip().rpartition("\n")[2] or f"exit code {done.returncode}"
    return f"bubblewrap failed ({last_words})" if done.returncode else ""
