"""The fast path: exact top-k kernels in the CuTe DSL. `select_kernel.py` is the place to start."""

from .backend import plan, prepare, refusal, reluctance, topk

__all__ = ["plan", "prepare", "refusal", "reluctance", "topk"]
