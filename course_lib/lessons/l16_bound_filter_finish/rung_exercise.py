"""The last exercise: a whole rung of the ladder."""

import math

from course_lib.lessons.l16_bound_filter_finish.cases import (
    last_rung_cases,
    no_search_on_ordinary_rows,
    survivors_listed,
)
from course_lib.lessons.shared.ladder import PACKAGE
from course_lib.lessons.shared.ladder_cases import topk_exercise
from course_lib.teaching.catalog import Budget, Mistake
from course_lib.teaching.cute_checks import CuteRunner, requests
from course_lib.teaching.kernel_checks.budgets import Meter

EXERCISES = [
    topk_exercise(
        "your_own_rung",
        CuteRunner(requests(no_search_on_ordinary_rows, "x")),
        kind="budget",
        title="The last rung is yours",
        statement="""
            Write `four_groups`, and the kernel that it launches, a block of `THREADS` threads
            for each row. It must keep the contract on every row, hard ones too. Use any of the
            ladder's steps: those that you are likely to want are imported.

            Budget: on ordinary rows of 4,096 with k = 112, at most 1.5 k survivors a row may be
            written to `shared.survivors`. One group for each thread lets through about 2.3 k.
            Those rows must need no search, so `x` gets few requests.
        """,
        answer=f"{PACKAGE}.last_rung:four_groups",
        cases=last_rung_cases,
        budget=Budget(
            "survivors",
            lambda x, values, _: 1.5 * values.shape[1] * len(x) if len(x) == 2 else math.inf,
            Meter(survivors_listed, itemised=False),
        ),
        hints=(
            "Start from `three_steps_kernel` and its launcher. Only the bound has to change.",
            "`words[0::4]` is the first score of each of a thread's vectors, and `words[1::4]` "
            "the second. Count four maxima a thread in `shared.histogram`, and after a barrier "
            "call `lower_edge`.",
            "Take the bins' range from the threads' own maxima, with `block_range(best, best, "
            "shared.board)`. 128 keys reach that `low`, so leave out the groups below it.",
        ),
        why="""
            With 512 groups, 112 of them show their maximum after about 126 scores, since few of
            those land in a group that has been seen. The extra cost is three more atomics a
            thread, and no more comparisons: the same 32 scores go into four maxima, not one.
        """,
        mistakes=[
            Mistake(
                "That is still one group for each thread, and too many survive.",
                ("for key in maxima:", "for key in [best]:"),
            ),
            Mistake(
                "The least of 512 maxima is often negative, which makes the bins far too wide. "
                "Take the range of the threads' own maxima.",
                ("block_range(best, best,", "block_range(best, reduce(cutlass.min, maxima),"),
            ),
            Mistake(
                "A key below `low` has no bin. Leave it out.",
                ("if key >= low:", "if key >= low - 2**30:"),
            ),
            Mistake(
                "Every thread must have counted before any reads the histogram.",
                ("    cute.arch.sync_threads()\n", ""),
            ),
            Mistake(
                "A hard row can overflow the list whatever the groups are. Keep `settle`.",
                (
                    "settle(count_kept(shared), partial(filter_again, answer.row, shared), "
                    "bound, k)",
                    "cutlass.min(count_kept(shared), 512)",
                ),
            ),
        ],
    ),
]
