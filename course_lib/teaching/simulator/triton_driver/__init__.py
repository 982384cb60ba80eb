"""Triton's launches, sent to the simulator: `kernel[grid](...)` on CPU tensors, as compiled.

Triton asks a *driver* which GPU to compile for, and hands it each compiled kernel to launch. Ours
names an H100, and runs the kernel's PTX. Triton itself is neither imitated nor patched.
"""

from .driver import Dispatch, install, simulated_gpu

__all__ = ["Dispatch", "install", "simulated_gpu"]
