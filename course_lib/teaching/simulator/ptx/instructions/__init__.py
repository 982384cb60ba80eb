"""The instructions, a family to a module. Importing one enters its families in `FAMILIES`."""

from . import (
    atomics,
    barriers,
    bulk_copies,
    calls,
    copies,
    fences,
    loads,
    mbarriers,
    tensor_cores,
    warps,
)
from .arithmetic import arithmetic

__all__ = [
    "arithmetic",
    "atomics",
    "barriers",
    "bulk_copies",
    "calls",
    "copies",
    "fences",
    "loads",
    "mbarriers",
    "tensor_cores",
    "warps",
]
