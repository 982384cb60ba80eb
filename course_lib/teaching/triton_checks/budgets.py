"""Budgets that are counted from a kernel's trace."""

from __future__ import annotations

from course_lib.teaching.checking.exercise import Budget
from course_lib.teaching.kernel_checks.budgets import Limit, Meter, traffic_budget


def passes(limit: Limit) -> Budget:
    """The case's tensors may be read `limit` times over.

    >>> passes(1.25).unit
    'passes over the input'
    """
    return traffic_budget("passes over the input", limit, lambda trace: trace.passes)


def bytes_copied(limit: Limit = 0) -> Budget:
    """Torch may copy this many bytes of the case's tensors, the end of copy-on-write included.

    >>> bytes_copied().limit
    0
    """
    return traffic_budget("bytes copied", limit, lambda trace: trace.bytes_copied)


def comparators(limit: Limit) -> Budget:
    """A network may run this many comparators: one for each pair given to `compare_exchange`."""
    meter = Meter(lambda trace: trace.elements_given["compare_exchange"] // 2, itemised=False)
    return Budget("comparators", limit, meter)
