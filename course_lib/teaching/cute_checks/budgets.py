"""Budgets that the simulator counts. A limit is a number, or a function of the case."""

from typing import Any

from course_lib.teaching.checking.exercise import Budget
from course_lib.teaching.kernel_checks.budgets import Limit, Meter


def _budget(unit: str, limit: Limit, buffer: str | None = None) -> Budget:
    def measure(run: Any) -> float:
        return getattr(run.select(buffer), unit.replace(" ", "_"))

    return Budget(f"{unit} of `{buffer}`" if buffer else unit, limit, Meter(measure))


def sectors(limit: Limit, buffer: str | None = None) -> Budget:
    """32-byte sectors of global memory: in all, or of the launcher's parameter `buffer`."""
    return _budget("sectors", limit, buffer)


def requests(limit: Limit, buffer: str | None = None) -> Budget:
    """Loads and stores that warps send to global memory. Wide ones mean fewer."""
    return _budget("requests", limit, buffer)


def bank_conflicts(limit: Limit = 0) -> Budget:
    """Extra turns at the banks of shared memory."""
    return _budget("bank conflicts", limit)


def barriers(limit: Limit) -> Budget:
    """Barriers that one block passes."""
    return _budget("barriers", limit)


def compilations(limit: Limit) -> Budget:
    """Times that the DSL traces a launcher, whether for `cute.compile` or for a direct call.

    >>> once = compilations(1)  # as an `Exercise`'s budget
    >>> once.unit, once.limit
    ('compilations', 1)
    """
    return Budget("compilations", limit, Meter(lambda run: run.compilations, itemised=False))


def registers(limit: Limit) -> Budget:
    """A thread's registers, in the real binary."""
    return Budget("registers", limit, Meter(lambda run: run.registers, itemised=False))


def spills(limit: Limit = 0) -> Budget:
    """A thread's bytes of local memory."""
    return Budget("bytes of local memory", limit, Meter(lambda run: run.spills, itemised=False))
