"""Exercises on scans, which give every survivor a place."""

from course_lib.lessons.l15_cute_dsl.cases import counting_cases, surviving_columns, survivor_cases
from course_lib.lessons.shared.ladder_cases import step_exercise
from course_lib.teaching import cute_checks
from course_lib.teaching.catalog import Mistake

SCANS = "course_lib.examples.cute_scans"

EXERCISES = [
    step_exercise(
        "scan_a_warp",
        title="Running totals in five steps",
        statement="""
            Write `warp_scan`, which all 32 lanes call together. Lane i gets the sum of the
            counts of lanes 0 to i, its own included. Use shuffles, and no shared memory.
        """,
        answer=f"{SCANS}:running_totals",
        writes=["warp_scan"],
        forbids=[".SmemAllocator", ".alloc_smem"],
        cases=counting_cases,
        reference=lambda counts, _: counts.cumsum(1).int(),
        hints=(
            "Follow the picture in the lesson: add the lane 1 below, then 2 below, then 4.",
            "Every lane must take part in every shuffle, but a lane with nobody that far below "
            "must not add what it gets.",
            "In each step: `below = cute.arch.shuffle_sync_up(count, 1 << step)`, and then "
            "`if lane >= 1 << step: count += below`.",
        ),
        why="""
            Before step s, a lane holds the sum of the 2**s lanes that end with itself. The lane
            2**s below holds the 2**s before those, so adding it doubles the stretch. The
            shuffle stays outside the `if`, because it needs all 32 lanes.
        """,
        mistakes=[
            Mistake(
                "A lane with nobody that far below gets its own value back, and must not add it.",
                ("if lane >= 1 << step:", "if lane >= 0:"),
            ),
            Mistake(
                "The shuffle is inside the `if`, so the lowest lanes never take part in it.",
                ("        below = cute.arch.shuffle_sync_up(count, 1 << step)\n", ""),
                ("count += below", "count += cute.arch.shuffle_sync_up(count, 1 << step)"),
            ),
            Mistake(
                "Lane `1 << step` does have a lane that far below it: lane 0.",
                ("lane >= 1 << step", "lane > 1 << step"),
            ),
        ],
    ),
    step_exercise(
        "pack_the_survivors",
        kind="budget",
        title="A slot for every survivor",
        statement="""
            Write `first_slot`, which all 128 threads call together. Each gets the sum of the
            counts of the threads before it, its own left out. `survivors_kernel` uses that to
            pack the columns of the scores that reach a bound, in order.

            Budget: one barrier.
        """,
        answer=f"{SCANS}:survivors",
        writes=["first_slot"],
        cases=survivor_cases,
        reference=surviving_columns,
        budget=cute_checks.barriers(1),
        hints=(
            "Those before you are the lower lanes of your warp, and all of the lower warps.",
            "After `warp_scan`, lane 31 holds its warp's total. It writes that to the buffer.",
            "After the barrier, start from `warp_scan(count) - count`, and add "
            "`reduction_buffer[earlier]` "
            "for `earlier in range(warp)`.",
        ),
        why="""
            Shuffles do the work inside each warp, so only four totals go through shared
            memory, and one barrier is enough. The slots follow the threads' order, so the
            survivors come out in index order on every run, which an atomic counter would not
            promise.
        """,
        mistakes=[
            Mistake(
                "A thread's first slot comes before its own survivors: subtract its count.",
                ("through_me - count", "through_me"),
            ),
            Mistake(
                "The warp's total is in its last lane, not its first.",
                ("lane == WARP - 1", "lane == 0"),
            ),
            Mistake(
                "A warp reads the buffer before the others have written it: add a barrier.",
                ("    cute.arch.sync_threads()\n", ""),
            ),
        ],
    ),
]
