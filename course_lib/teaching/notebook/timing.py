"""Timing cells: measured where there is a GPU, and read from benchmarks/results/ where not."""

import ast
import json
import os
import platform
import re
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any

from course_lib.teaching import material
from course_lib.teaching.display import pages
from course_lib.teaching.errors import CourseError
from course_lib.teaching.machine import gpu_suits_the_dsl, has_gpu, is_installed


class Timings(dict[str, float]):
    """Figures by label. `stored` is true if they were measured earlier, on another machine."""

    def __init__(self, record: Mapping[str, Any], obstacle: str) -> None:
        super().__init__(record["values"])
        self.unit: str = record["unit"]
        self.machine: dict[str, str] = record["machine"]
        self.obstacle, self.stored = obstacle, bool(obstacle)

    @property
    def caption(self) -> str:
        if not self:
            return f"{self.obstacle}, and this measurement has not been stored."
        where = f"{self.machine['device']} (torch {self.machine['torch']})"
        if self.stored:
            return f"{self.obstacle}, so these are stored figures, measured on an {where}."
        return f"Measured just now on this machine's {where}."


def _obstacle(needs: Sequence[str]) -> str:
    """What stops this machine from measuring, if anything does."""
    if not has_gpu():
        return "No GPU here"
    if "hopper" in needs:
        import torch

        if torch.cuda.get_device_capability()[0] != 9:
            return "This GPU has no wgmma"
    if missing := [name for name in needs if name != "hopper" and not is_installed(name)]:
        return f"No {' or '.join(missing)} here"
    if "cutlass" in needs and not gpu_suits_the_dsl():
        return "This GPU is too old for the CuTe DSL"
    return ""


def _sizes_in(code: str) -> list[str]:
    """The dtypes, and the numbers above 1, that a cell spells out. A call's numbers stay together.

    >>> _sizes_in("x = torch.randn(4, 2**20).bfloat16()  # 8 MB")
    ['2 20', '4', 'bfloat16']
    >>> [_sizes_in(f"race({rows}, {n}, 64)") for rows, n in [(1, 512), (64, 512), (512, 64)]]
    [['512 64'], ['64 512 64'], ['512 64 64']]
    """
    found = []
    for node in ast.walk(ast.parse(code)):
        spelt = [part.value for part in ast.iter_child_nodes(node) if type(part) is ast.Constant]
        if numbers := [repr(x) for x in spelt if isinstance(x, int | float) and x > 1]:
            found.append(" ".join(numbers))
        elif isinstance(node, ast.Attribute) and re.search(r"float|int\d|half|double", node.attr):
            found.append(node.attr)
    return sorted(set(found))


def _was_edited(name: str) -> bool:
    """Whether the running cell asks for other sizes than the lesson's, which were measured."""
    if not (shell := pages.shell()):
        return False
    running = shell.transform_cell(shell.get_parent()["content"].get("code", ""))
    for path in material.NOTEBOOKS.glob(f"{name[:2]}_*.ipynb"):
        for cell in json.loads(path.read_bytes())["cells"]:
            code = "".join(cell["source"])
            if cell["cell_type"] == "code" and f'"{name}"' in code:
                return _sizes_in(code) != _sizes_in(running)
    return False


def _measure(measure: Callable[[], Mapping[str, Any]], unit: str) -> dict[str, Any]:
    from course_lib.teaching import stopwatch

    values = {
        label: stopwatch.graph_us(*entry) if isinstance(entry, tuple) else float(entry)
        for label, entry in measure().items()
    }
    return {
        "machine": stopwatch.machine() | {"python": platform.python_version()},
        "unit": unit,
        "values": {label: round(value, 3) for label, value in values.items()},
    }


def timings(
    name: str,
    measure: Callable[[], Mapping[str, Any]],
    *,
    needs: Sequence[str] = (),
    unit: str = "µs",
    chart: bool = True,
) -> Timings:
    """Show, and return, the figures that `measure` gives on a GPU.

    `measure` is called only if there is one. It maps each label to a number, or to a pair
    `(call, input)`, which is timed in a CUDA graph. With no GPU the figures come from
    benchmarks/results/NAME.json. Setting COURSE_RECORD to a folder writes that file there.
    They also do where a module that `measure` `needs` ("triton", "cutlass") cannot run, or
    where it needs "hopper" and the card is another.
    """
    stored = material.RESULTS / f"{name}.json"
    obstacle = _obstacle(needs)
    if not obstacle:
        record = _measure(measure, unit)
        if folder := os.environ.get("COURSE_RECORD"):
            Path(folder).mkdir(parents=True, exist_ok=True)
            Path(folder, stored.name).write_text(json.dumps(record, indent=2) + "\n")
    elif _was_edited(name):
        raise CourseError(
            f"{obstacle}, so this cell can only show stored figures, and those are for the sizes "
            "that it came with. Undo your change to see them, or run it on a GPU."
        )
    elif stored.exists():
        record = json.loads(stored.read_bytes())
    else:
        record = {"machine": {}, "unit": unit, "values": {}}
    figures = Timings(record, obstacle)
    print(figures.caption)
    if chart and figures:
        from course_lib.teaching.figures import bars

        words = "\n".join(
            f"{label}: {value:,.1f} {figures.unit}" for label, value in figures.items()
        )
        pages.show_picture(bars(figures, figures.unit), words)
    return figures
