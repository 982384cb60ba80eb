"""Reading what the tools say: a kernel's machine code, and the stored reports of `record`."""

import csv
import re
import subprocess
import tempfile
from pathlib import Path

HERE = Path(__file__).parent


def sass(cubin: bytes) -> list[str]:
    """The instructions in a binary, from the `cuobjdump` that comes with Triton."""
    import triton

    with tempfile.NamedTemporaryFile() as file:
        file.write(cubin)
        file.flush()
        command = [triton.knobs.nvidia.cuobjdump.path, "-sass", file.name]
        listing = subprocess.run(command, capture_output=True, text=True, check=True).stdout
    lines = re.findall(r"/\*[0-9a-f]{4,}\*/\s+(.*?) ?;", listing)
    return [line for line in lines if line != "NOP"]


def nsight_compute(section: str) -> dict[str, list[str]]:
    """Each line of one section of the stored report: for `general_norm`, then for `fixed_norm`."""
    lines: dict[str, list[str]] = {}
    with open(HERE / "nsight_compute.csv", encoding="utf-8") as file:
        for row in csv.DictReader(file):
            if row["Section Name"] == section:
                figure = f"{row['Metric Value']} {row['Metric Unit']}".strip()
                lines.setdefault(row["Metric Name"], []).append(figure)
    return lines


def print_section(section: str, *names: str) -> None:
    """Print these lines of a section, or all of it, with the two kernels side by side."""
    lines = nsight_compute(section)
    width = max(map(len, [section, *(names or lines)]))
    print(f"{section:<{width}}{'general':>18}{'fixed':>18}")
    for name in names or lines:
        print(f"{name:<{width}}" + "".join(f"{figure:>18}" for figure in lines[name]))


def compute_sanitizer() -> str:
    return (HERE / "compute_sanitizer.txt").read_text(encoding="utf-8")
