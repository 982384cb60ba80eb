"""Run Nsight Compute and compute-sanitizer on lesson 20's kernels, and store what they say.

On a GPU machine that has both tools: `python -m course_lib.examples.measuring.record`.
"""

import csv
import io
import re
import subprocess
import sys
from pathlib import Path

HERE = Path(__file__).parent
SECTIONS = ["SpeedOfLight", "MemoryWorkloadAnalysis", "WarpStateStats", "LaunchStats", "Occupancy"]
METRICS = [
    "dram__bytes_read.sum",
    "dram__bytes_write.sum",
    "l1tex__t_sectors_pipe_lsu_mem_global_op_ld.sum",
    "l1tex__t_sectors_pipe_lsu_mem_local_op_ld.sum",
    "l1tex__t_sectors_pipe_lsu_mem_local_op_st.sum",
    "smsp__average_warps_issue_stalled_long_scoreboard_per_issue_active.ratio",
]
COLUMNS = ["ID", "Section Name", "Metric Name", "Metric Unit", "Metric Value"]
PIXELS = 2**20


def launch_both() -> None:
    import cutlass.cute as cute
    import torch
    from cuda.bindings.driver import CUstream

    from course_lib.examples.measuring.in_cute import fixed_norm, general_norm

    x, y = (cute.runtime.from_dlpack(torch.randn(64, PIXELS, device="cuda")) for _ in range(2))
    general_norm(x, y, 64, CUstream(0))
    fixed_norm(x, y, CUstream(0))
    torch.cuda.synchronize()


def read_past_the_end() -> None:
    import torch

    from course_lib.examples.measuring.in_triton import busy_kernel

    x, y = torch.ones(1000, device="cuda"), torch.empty(1024, device="cuda")
    busy_kernel[(1,)](x, y, 1, 1024)
    torch.cuda.synchronize()


def under(tool: list[str], function: str) -> str:
    program = [sys.executable, "-c", f"from {__spec__.name} import *; {function}()"]
    # Without torch's pool of memory, the sanitizer can see where each tensor ends.
    command = ["env", "PYTORCH_NO_CUDA_MEMORY_CACHING=1", *tool, *program]
    return subprocess.run(command, capture_output=True, text=True).stdout


def profile() -> str:
    options = [f"--section={name}" for name in SECTIONS] + [f"--metrics={','.join(METRICS)}"]
    tool = ["ncu", "--csv", "--clock-control=none", "--kernel-name=regex:norm", *options]
    said = under(tool, "launch_both")
    table = io.StringIO()
    writer = csv.DictWriter(table, COLUMNS, extrasaction="ignore", lineterminator="\n")
    writer.writeheader()
    rows = csv.DictReader(io.StringIO(said[said.index('"ID"') :]))
    writer.writerows(row for row in rows if row["Metric Name"])
    return table.getvalue()


def sanitize() -> str:
    tool = ["compute-sanitizer", "--show-backtrace=no", "--print-limit=1"]
    return re.sub(r"\S*/(\w+\.py)", r"\1", under(tool, "read_past_the_end"))


if __name__ == "__main__":
    (HERE / "nsight_compute.csv").write_text(profile())
    (HERE / "compute_sanitizer.txt").write_text(sanitize())
