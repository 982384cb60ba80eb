"""How an atomic combines its operand with what is in memory."""

import numpy as np

from ..faults import NotModelled
from .formats import Array, Function
from .forms import expand, operation

ATOMICS = [
    *expand("(and|or|xor|exch|cas)(.b32|.b64)"),
    "cas.b16",
    *expand("(inc|dec).u32"),
    *expand("add(.u32|.s32|.u64|.f32|.f64)"),
    *expand("(min|max)(.u32|.s32|.u64|.s64)"),
    *expand("(add|min|max)(.f16|.f16x2|.bf16|.bf16x2)"),
]


def compare_and_swap(old: Array, expected: Array, new: Array) -> Array:
    return np.where(old == expected, new, old)


def atomic(name: str, type_: str, space: str = "global") -> Function:
    """The function from the old bits, and the operand's, to the new ones. `cas` has two operands.

    Global memory adds f32 in the L2 cache, which flushes subnormal numbers. Shared memory does not.
    """
    if f"{name}.{type_}" not in ATOMICS:
        raise NotModelled(f"the atomic .{name}.{type_}")
    special: dict[str, Function] = {
        "exch": lambda old, new: np.broadcast_to(new, old.shape),
        "cas": compare_and_swap,
        "inc": lambda old, limit: np.where(old >= limit, 0, old + 1),
        "dec": lambda old, limit: np.where((old == 0) | (old > limit), limit, old - 1),
    }
    flush = ".ftz" if (type_, space) == ("f32", "global") else ""
    return special.get(name) or operation(f"{name}{flush}.{type_}").compute
