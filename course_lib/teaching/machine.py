"""What this machine has, found out without importing anything heavy."""

import ctypes
import functools
import importlib.util
import re
import sys
from collections.abc import Iterable

__all__ = ["gpu_suits_the_dsl", "has_gpu", "summary", "why_unavailable"]

LINUX_ONLY = ("triton", "cutlass", "cuda", "tvm_ffi")
ELSEWHERE = (
    "Triton and the CuTe DSL install only on Linux: use WSL 2 on Windows, a dev container on "
    "macOS, or Colab (see docs/setup.md)."
)


@functools.cache
def has_gpu() -> bool:
    """Whether torch can use an NVIDIA GPU. With no driver, torch is not even imported."""
    try:
        ctypes.CDLL("nvcuda.dll" if sys.platform == "win32" else "libcuda.so.1")
    except OSError:
        return False
    import torch

    if not torch.cuda.is_available():
        return False
    built_for = [int(re.sub(r"\D", "", arch)) for arch in torch.cuda.get_arch_list()]
    major, minor = torch.cuda.get_device_capability()
    return 10 * major + minor >= min(built_for)  # PyPI's torch sees a V100, but has no code for it


def is_installed(module: str) -> bool:
    """Whether a top-level module could be imported."""
    try:
        return module in sys.builtin_module_names or importlib.util.find_spec(module) is not None
    except ImportError:
        return False


def where_to_get_them() -> str:
    """What to do on a machine that lacks Triton or the DSL."""
    if sys.platform == "linux" and sys.version_info >= (3, 15):
        return "The CuTe DSL needs Python 3.14 or older: install with `make lab PYTHON=python3.14`."
    return ELSEWHERE


def why_unavailable(modules: Iterable[str]) -> str:
    """Which of `modules` are missing and how to get them; empty if all are here."""
    missing = [module for module in modules if not is_installed(module)]
    if not missing:
        return ""
    linux_only = set(LINUX_ONLY).intersection(missing)
    remedy = where_to_get_them() if linux_only else "`course doctor` says how to get it."
    return f"Not installed here: {', '.join(missing)}. {remedy}"


def triton_way(works: bool, on_gpu: bool) -> str:
    """How Triton exercises are checked."""
    return "skipped" if not works else "on the GPU" if on_gpu else "compiled and simulated"


def cute_way(works: bool, on_gpu: bool) -> str:
    """How CuTe exercises are checked."""
    if not works:
        return "skipped"
    return "simulated, and on the GPU" if on_gpu else "compiled and simulated"


def gpu_suits_the_dsl() -> bool:
    """Whether there is a GPU that the CuTe DSL compiles for: sm_80 or later."""
    return has_gpu() and sys.modules["torch"].cuda.get_device_capability() >= (8, 0)


def summary() -> str:
    """How each part of the course will run here, judged by what is installed."""
    triton, dsl = is_installed("triton"), is_installed("cutlass")
    card = sys.modules["torch"].cuda.get_device_name() if has_gpu() else "none, and none is needed"
    ways = {
        "GPU": card,
        "Python exercises": "on the CPU",
        "Triton exercises": triton_way(triton, has_gpu()),
        "CuTe exercises": cute_way(dsl, gpu_suits_the_dsl()),
        "timing cells": "measured here" if has_gpu() else "stored figures from an H100",
    }
    lines = [f"{part:<18}{way}" for part, way in ways.items()]
    return "\n".join(lines if triton and dsl else [*lines, where_to_get_them()])
