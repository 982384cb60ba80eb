"""Exercises on the maximum of a row: shuffles, wide loads and shared memory."""

from course_lib.lessons.l15_cute_dsl.cases import (
    lane_cases,
    long_row_cases,
    row_requests,
    runner_up_cases,
    runners_up,
    transposing_cases,
)
from course_lib.lessons.shared.ladder_cases import step_exercise
from course_lib.teaching import cute_checks
from course_lib.teaching.catalog import Mistake

FIRST = "course_lib.examples.cute_first"
MAXIMA = "course_lib.examples.cute_maxima"

EXERCISES = [
    step_exercise(
        "butterfly_maximum",
        title="The maximum of a warp",
        statement="""
            Write `warp_maximum`, which all 32 lanes call together, each with its own value.
            Every lane must get the largest of the 32. Use shuffles, and no shared memory.
        """,
        answer=f"{MAXIMA}:each_lane",
        writes=["warp_maximum"],
        forbids=[".warp_reduction_max", ".warp_reduction", ".SmemAllocator", ".alloc_smem"],
        cases=lane_cases,
        reference=lambda x, _: x.amax(1, keepdim=True).expand(-1, 32).contiguous(),
        hints=(
            "After one exchange with lane `lane ^ 1`, each pair of lanes agrees on its maximum.",
            "Then exchange with `lane ^ 2`, and groups of four agree. How many steps to 32?",
            "For `step` in `cutlass.range_constexpr(5)`, replace `value` by the "
            "`fmax` of itself "
            "and `cute.arch.shuffle_sync_bfly(value, 1 << step)`.",
        ),
        why="""
            Before step s, the lanes of each aligned group of 2**s hold that group's maximum.
            Flipping bit s names a lane of the neighbouring group, so after the step, groups
            twice the size agree. Five steps make one group of 32.
        """,
        mistakes=[
            Mistake(
                "Four steps join only 16 lanes: the two halves of the warp never meet.",
                ("range_constexpr(5)", "range_constexpr(4)"),
            ),
            Mistake(
                "Shuffling down brings the maximum to lane 0 only. Every lane needs it.",
                ("shuffle_sync_bfly", "shuffle_sync_down"),
            ),
            Mistake(
                "The distance must double at each step: 1, 2, 4, 8, 16.",
                ("1 << step", "1 + step"),
            ),
        ],
    ),
    step_exercise(
        "sixteen_byte_loads",
        kind="budget",
        title="Load four floats at a time",
        statement="""
            `share_maximum` reads a thread's share of a row one float at a time. Make it read
            16 bytes at a time. Rows start on 16-byte boundaries, and their length is a
            multiple of 4, but not always of 128.

            Budget: one request to `x` for every 128 floats of a row, or part of 128.
        """,
        answer=f"{MAXIMA}:wide_loads",
        writes=["share_maximum"],
        shows=["VECTOR"],
        start=Mistake(
            "",
            code='''
            @cute.jit
            def share_maximum(
                row: cute.Tensor, thread: Int32, threads: cutlass.Constexpr
            ) -> Float32:
                """The largest element in this thread's share of `row`."""
                best = Float32(-Float32.inf)
                for column in range(thread, cute.size(row), threads):
                    best = cute.arch.fmax(best, row[column])
                return best
            ''',
        ),
        cases=long_row_cases,
        reference=lambda x, _: x.amax(1),
        budget=cute_checks.requests(row_requests, "x"),
        hints=(
            "Deal out vectors, not floats: thread t takes vectors t, t + threads, and so on.",
            "`cute.zipped_divide(row, (VECTOR,))` has the modes (element, which vector). Slice "
            "it with `[None, which]`, and call `.load()`.",
            "Loop `which` over `range(thread, cute.size(row) // VECTOR, threads)`, load "
            "`values`, and take the `fmax` with each of its four elements.",
        ),
        why="""
            A slice of the divided row has the layout 4:1 and starts a multiple of 4 floats
            into an aligned row. The compiler can prove both from the layouts, so `load`
            becomes one 16-byte instruction, and a warp's request covers 128 floats.
        """,
        mistakes=[
            Mistake(
                "A thread's four floats must lie side by side. These are a quarter of a row "
                "apart, so each needs a load of its own.",
                ("(VECTOR,))", "(cute.size(row) // VECTOR,))"),
                ("vectors[None, which]", "vectors[which, None]"),
            ),
            Mistake(
                "The loop counts vectors, and there are a quarter as many of those as floats.",
                ("cute.size(row) // VECTOR", "cute.size(row)"),
            ),
            Mistake(
                "Scores may all be negative, so the maximum starts from minus infinity.",
                ("Float32(-Float32.inf)", "Float32(0)"),
            ),
        ],
    ),
    step_exercise(
        "reuse_the_board",
        cute_checks.barriers(3),
        kind="bug",
        title="A race between two right calls",
        statement="""
            `runner_up_kernel` calls `block_maximum` twice, to find the largest score that is
            below the row's maximum. `block_maximum` is right, and has its barrier. The kernel
            still has a race. Find it, and fix it in the kernel, with at most 3 barriers in all.
        """,
        answer=f"{MAXIMA}:runner_up",
        writes=["runner_up_kernel"],
        shows=["block_maximum"],
        cases=runner_up_cases,
        reference=runners_up,
        hints=(
            "Check with `run=True`, and see which two lines race. Which call is each one in?",
            "A fast warp can start the second call, and overwrite its slot, while a "
            "slow warp is "
            "still reading the first call's buffer.",
            "Put `cute.arch.sync_threads()` between the calls, where every thread "
            "reaches it. Or "
            "give the second call a buffer of its own.",
        ),
        why="""
            The barrier in `block_maximum` puts the writes before the reads. Reusing the buffer
            needs the opposite order too: the old reads before the new writes. A second buffer
            does without that barrier, at the price of a little more shared memory.
        """,
        mistakes=[
            Mistake(
                "Nothing stops a fast warp from writing the buffer for the second call while a "
                "slow one still reads it for the first.",
                (
                    "    cute.arch.sync_threads()  # Everyone has read the buffer, so it may "
                    "be written again.\n",
                    "",
                ),
            ),
            Mistake(
                "The barrier is inside the `if`, so only the winner's thread reaches it.",
                (
                    "    cute.arch.sync_threads()  # Everyone",
                    "        cute.arch.sync_threads()  #",
                ),
            ),
        ],
    ),
    step_exercise(
        "transpose_without_conflicts",
        kind="budget",
        title="A transpose with no bank conflicts",
        statement="""
            `transpose` writes each tile into shared memory by rows and reads it back by
            columns, so that both its loads and its stores are coalesced. But each column lies
            in one bank. Change only `staging_layout`.

            Budget: no bank conflicts.
        """,
        answer=f"{FIRST}:transpose",
        writes=["staging_layout"],
        shows=["SIDE"],
        start=Mistake(
            "",
            (
                "cute.make_composed_layout(cute.make_swizzle(5, 0, 5), 0, row_major)",
                "row_major",
            ),
        ),
        cases=transposing_cases,
        reference=lambda x, _: x.T.contiguous(),
        budget=cute_checks.bank_conflicts(0),
        hints=(
            "Lesson 05 has two cures. Either will do.",
            "Pad each row by one element, or XOR the row's five bits into the column's five.",
            "`stride=(SIDE + 1, 1)`, or "
            "`cute.make_composed_layout(cute.make_swizzle(5, 0, 5), 0, row_major)`.",
        ),
        why="""
            The swizzle puts element (row, column) in bank `row ^ column`. Fix either one, and
            the other still runs through all 32 banks. The kernel did not change, because it
            names coordinates and never offsets. Padding works too, for 3% more memory.
        """,
        mistakes=[
            Mistake(
                "Row-major has conflicts in its reads, and column-major in its writes. A step "
                "along either mode must lead to another bank.",
                code="""
                @cute.jit
                def staging_layout() -> cute.Layout:
                    return cute.make_layout((SIDE, SIDE), stride=(1, SIDE))
                """,
            ),
            Mistake(
                "Three bits spread a column over only 8 banks. There are 32: five bits.",
                ("make_swizzle(5, 0, 5)", "make_swizzle(3, 0, 5)"),
            ),
        ],
    ),
]
