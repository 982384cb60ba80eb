"""Budgets that are counted from a kernel's trace."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from course_lib.teaching.checking.exercise import Budget
from course_lib.teaching.checking.runner import Failed

if TYPE_CHECKING:
    from course_lib.teaching.triton_checks.records import Trace

Limit = float | Callable[..., float]


@dataclass
class Meter:
    """A `Budget.cost` that the runner feeds with each case's trace."""

    measure: Callable[[Trace], float]
    reading: float = 0
    itemised: bool = True
    """Whether a failure also says where the bytes went."""

    def __call__(self, *_: Any) -> float:
        return self.reading


def traffic_budget(unit: str, limit: Limit, measure: Callable[[Trace], float]) -> Budget:
    """`measure(trace)` may not exceed `limit`, or `limit(*case)`."""
    return Budget(unit, limit, Meter(measure))


def passes(limit: Limit) -> Budget:
    """The case's tensors may be read `limit` times over."""
    return traffic_budget("passes over the input", limit, lambda trace: trace.passes)


def bytes_copied(limit: Limit = 0) -> Budget:
    """Torch may copy this many bytes of the case's tensors, the end of copy-on-write included."""
    return traffic_budget("bytes copied", limit, lambda trace: trace.bytes_copied)


def comparators(limit: Limit) -> Budget:
    """A network may run this many comparators: one for each pair given to `compare_exchange`."""
    meter = Meter(lambda trace: trace.elements_given["compare_exchange"] // 2, itemised=False)
    return Budget("comparators", limit, meter)


def charge(budget: Budget | None, trace: Trace, case: tuple[Any, ...]) -> None:
    """Raise `Failed`, with an account of where the bytes went, if `trace` is over `budget`."""
    if budget is None or not isinstance(budget.cost, Meter):
        return
    cost = budget.cost.reading = budget.cost.measure(trace)
    limit = budget.limit(*case) if callable(budget.limit) else budget.limit
    if cost > limit:
        account = f"{budget.unit}: {round(cost, 4):,.10g}, where {limit:,.10g} may be spent"
        items = f"\n{trace.summary()}" if budget.cost.itemised else ""
        raise Failed(f"Over budget ({account}).{items}", kind=account)
