"""`course doctor`: what works here, how each lesson will run, and how to fix the rest."""

import itertools
import platform
import subprocess
import sys
from collections.abc import Mapping
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass

from rich import box
from rich.table import Table

from course_lib.teaching import catalog, machine
from course_lib.teaching.checking.exercise import Lesson
from course_lib.teaching.display import terminal
from course_lib.teaching.display.terminal import console

PROBE_SECONDS = 180


@dataclass(frozen=True)
class Part:
    """Something that the course uses, and the function in `probes` that tries it."""

    name: str
    probe: str
    remedy: str
    essential: bool = True


def _reinstall(packages: str) -> str:
    return f"Run `python -m pip install --force-reinstall {packages}`."


def _kernel_language(packages: str) -> str:
    return (
        f"{_reinstall(packages)} {machine.where_to_get_them()}"
        if sys.platform == "linux"
        else machine.where_to_get_them()
    )


GPU = Part(
    "GPU",
    "gpu",
    "None is needed. If you have an NVIDIA card, check that `nvidia-smi` works and that torch is "
    "a CUDA build.",
    essential=False,
)
TRITON = Part(
    "Triton",
    "triton_",
    "On a GPU, Triton needs a C compiler and Python.h: on Debian or Ubuntu, run `apt install gcc "
    f"python3-dev`. If it is missing or broken, torch brings the version that suits it. "
    f"{_reinstall('torch')}"
    if sys.platform == "linux"
    else machine.where_to_get_them(),
    essential=False,
)
DSL = Part("CuTe DSL", "cutlass_", _kernel_language("nvidia-cutlass-dsl apache-tvm-ffi"), False)
PARTS = [
    Part("torch", "torch_", _reinstall("torch numpy")),
    GPU,
    TRITON,
    DSL,
    Part("JupyterLab", "jupyterlab_", _reinstall("jupyterlab ipykernel")),
    Part("checker", "checker", _reinstall("hypothesis psutil")),
    Part("matplotlib", "matplotlib_", _reinstall("matplotlib")),
    Part("ipywidgets", "ipywidgets_", _reinstall("ipywidgets")),
    Part("slides", "slides_", _reinstall("sphinx-revealjs nbval"), essential=False),
]


@dataclass(frozen=True)
class Finding:
    works: bool
    detail: str

    @property
    def on_gpu(self) -> bool:
        return self.works and self.detail.endswith("on the GPU")


def try_part(part: Part) -> Finding:
    """Run a part's probe in a new process, so that a crash or a hang is just a finding."""
    command = [sys.executable, "-P", "-m", "course_lib.teaching.command.probes", part.probe]
    try:
        done = subprocess.run(
            command, capture_output=True, text=True, errors="replace", timeout=PROBE_SECONDS
        )
    except subprocess.TimeoutExpired:
        return Finding(False, f"no answer within {PROBE_SECONDS} seconds")
    said = done.stdout.strip().rpartition("\n")[2]
    return Finding(done.returncode == 0, said or f"crashed, with exit code {done.returncode}")


def how_it_runs(lesson: Lesson, findings: Mapping[Part, Finding]) -> str:
    """How the kernels of a lesson's exercises will run."""
    languages = " ".join(exercise.runner.language for exercise in lesson.exercises).lower()
    triton, dsl, ways = findings[TRITON], findings[DSL], []
    if "triton" in languages:
        ways.append(f"Triton kernels {machine.triton_way(triton.works, triton.on_gpu)}")
    if "cute" in languages:
        ways.append(f"CuTe kernels {machine.cute_way(dsl.works, dsl.on_gpu)}")
    return "; ".join(ways) or "Python on the CPU"


def examine() -> bool:
    """Print the findings. Returns whether the course can be started."""
    with terminal.progress_bar() as bar, ThreadPoolExecutor(3) as pool:
        found = bar.track(pool.map(try_part, PARTS), len(PARTS), description="trying each part")
        findings = dict(zip(PARTS, found, strict=True))

    console.print(f"Python {platform.python_version()} on {platform.system()} {platform.machine()}")
    parts = Table("part", "works", "what was found", box=box.SIMPLE_HEAD)
    for part, finding in findings.items():
        advice = "" if finding.works else f"\n{part.remedy}"
        parts.add_row(part.name, "yes" if finding.works else "no", finding.detail + advice)
    lessons = Table("lessons", "exercises run as", box=box.SIMPLE_HEAD)
    for way, group in itertools.groupby(catalog.lessons(), lambda it: how_it_runs(it, findings)):
        numbers = [lesson.number for lesson in group]
        lessons.add_row("-".join(dict.fromkeys([numbers[0], numbers[-1]])), way)
    console.print(parts, lessons, soft_wrap=False)

    timing = "measure on your GPU" if findings[GPU].works else "show stored H100 figures"
    broken = [part.name for part in PARTS if part.essential and not findings[part].works]
    console.print(f"Timing cells will {timing}.")
    console.print(f"Fix {', '.join(broken)} first." if broken else "You can start the course.")
    return not broken
