"""NVIDIA's compute-sanitizer finds no stray access and no race in the shipped kernels."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

NOT_PYTORCHS = "--kernel-name-exclude=kns=_ZN"  # only C++ kernels have such names
# Compiling asks the driver for functions that it may lack. A launch that fails still raises.
NOT_PROBES = "--report-api-errors=no"


@pytest.mark.gpu
@pytest.mark.skipif(not shutil.which("compute-sanitizer"), reason="needs compute-sanitizer")
@pytest.mark.parametrize("tool", ["memcheck", "racecheck"])
@pytest.mark.parametrize(
    "name",
    [
        "cute/every_kernel.py",
        "triton_backend/every_triton_kernel.py",
        "neighbours/every_knn_kernel.py",
        "sampling/every_sampling_kernel.py",
    ],
)
def test_the_kernels_are_clean(name, tool):
    script = Path(__file__).parent / name
    options = [f"--tool={tool}", "--error-exitcode=9", NOT_PYTORCHS, NOT_PROBES]
    command = ["compute-sanitizer", *options, sys.executable, script]
    exact_allocations = os.environ | {"PYTORCH_NO_CUDA_MEMORY_CACHING": "1"}
    run = subprocess.run(command, capture_output=True, text=True, env=exact_allocations)
    assert run.returncode == 0 and "all exact" in run.stdout, run.stdout[:4000] + run.stderr[-2000:]
