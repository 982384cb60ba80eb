"""Budgets that are counted from the record of what a kernel did."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from course_lib.teaching.checking.exercise import Budget
from course_lib.teaching.checking.runner import Failed

Limit = float | Callable[..., float]


@dataclass
class Meter:
    """A `Budget.cost` that the runner feeds with each case's record: a `Trace` or a `Run`."""

    measure: Callable[[Any], float]
    reading: float = 0
    itemised: bool = True
    """Whether a failure also gives the record's `summary()`."""

    def __call__(self, *_: Any) -> float:
        return self.reading


def traffic_budget(unit: str, limit: Limit, measure: Callable[[Any], float]) -> Budget:
    """`measure(record)` may not exceed `limit`, or `limit(*case)`."""
    return Budget(unit, limit, Meter(measure))


def charge(budget: Budget | None, record: Any, case: tuple[Any, ...]) -> None:
    """Raise `Failed`, with an account of where the cost went, if `record` is over `budget`."""
    if budget is None or not isinstance(budget.cost, Meter):
        return
    cost = budget.cost.reading = budget.cost.measure(record)
    limit = budget.allows(case)
    if cost > limit:
        account = budget.account(cost, limit)
        items = f"\n{record.summary()}" if budget.cost.itemised else ""
        raise Failed(f"Over budget ({account}).{items}", kind=account)
