"""What the exercises of lessons 15 to 17 share: rows to try, and two ways to judge a kernel."""

from collections.abc import Iterator
from typing import Any

from course_lib.teaching.catalog import Exercise
from course_lib.teaching.checking.runner import Failed
from course_lib.teaching.cute_checks import CuteRunner, Output, describe_case, same_tensors

Cases = Iterator[tuple[Any, ...]]


class HopperRunner(CuteRunner):
    """For clusters and dependent launch."""

    capability = (9, 0)


def rows_of(kind: str, rows: int, n: int, k: int = 8) -> Any:
    from course_lib.teaching import hard_inputs

    return hard_inputs.make(kind, rows, n, k=k, seed=n + k)


def with_answer(x: Any, k: int) -> tuple[Any, Output, Output]:
    """The first three arguments of a rung."""
    return x, Output((len(x), k)), Output((len(x), k), "int64")


def keeps_the_contract(answer: Any, x: Any, values: Any, *_: Any) -> None:
    from course_lib.teaching.judge import fault

    if problem := fault(x, answer, values.shape[1]):
        raise Failed(f"That is not the top {values.shape[1]}: {problem}.")


def short_of_a_search(x: Any, *_: Any) -> int:
    """The search mends a broken filter, and so hides it. But it sends a request for 32 scores."""
    return x.numel() // 32


def step_exercise(name: str, *budgets: Any, **fields: Any) -> Exercise:
    """A kernel, or one step run alone, whose output must equal the `reference`."""
    runner = CuteRunner(*budgets)
    return Exercise(name, runner=runner, same=same_tensors, describe=describe_case, **fields)


def topk_exercise(name: str, runner: CuteRunner | None = None, **fields: Any) -> Exercise:
    """A step inside a whole top-k, which must keep the contract."""
    return Exercise(
        name,
        runner=runner or CuteRunner(),
        reference=lambda *_: None,
        same=None,
        law=keeps_the_contract,
        describe=describe_case,
        **fields,
    )
