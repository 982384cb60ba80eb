"""The fast path: exact top-k kernels in the CuTe DSL. Start at `kernels/select/kernel.py`."""

from .backend import plan, prepare, prepare_varlen, refusal, reluctance, topk

__all__ = ["plan", "prepare", "prepare_varlen", "refusal", "reluctance", "topk"]
