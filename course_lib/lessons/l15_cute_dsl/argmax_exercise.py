"""The last exercise: a whole kernel, from a blank file."""

from course_lib.lessons.l15_cute_dsl.cases import after_a_warm_up, argmax_cases, argmax_sectors
from course_lib.lessons.shared.ladder_cases import step_exercise
from course_lib.teaching import cute_checks
from course_lib.teaching.catalog import Mistake

ARGMAX = "course_lib.examples.cute_argmax"

EXERCISES = [
    step_exercise(
        "argmax_from_a_blank_file",
        cute_checks.compilations(0),
        title="A whole kernel of your own",
        statement="""
            Write `argmax`, with a kernel and a launcher of your own design. `x` is a float32
            matrix of any shape, with no NaN. A row's elements lie side by side, but need
            not start on a multiple of 16 bytes. Of equal maxima, the first wins.

            Budget: `x` is read about once, by coalesced loads. After the first call, no shape
            makes it compile again.
        """,
        answer=f"{ARGMAX}:argmax",
        imports=[
            "import cutlass",
            "import cutlass.cute as cute",
            "from cuda.bindings.driver import CUstream",
            "from cutlass import Float32, Int32, Int64",
            "from cutlass.cute.runtime import from_dlpack",
        ],
        cases=argmax_cases,
        observe=after_a_warm_up,
        reference=lambda x, _: x.argmax(1),
        budget=cute_checks.sectors(argmax_sectors, "x"),
        hints=(
            "It is `warp_a_row` or `block_a_row` behind `add_bias`'s launcher, with a column "
            "travelling beside each maximum. Get one warp a row right first.",
            "Write one `@cute.jit` function that takes two (score, column) pairs and returns "
            "the better. The thread's loop, the butterfly and the last step can all use it.",
            "A pair is better if its score is greater, or equal with a lower column. Start "
            "from minus infinity and a column past the end, shuffle both halves of the pair, "
            "and have one thread store `Int64(column)`.",
        ),
        why="""
            With the column to break ties no two pairs are equal, so it does not matter in
            which order threads, lanes and warps combine them. The starting pair loses to every
            real one, which serves both the threads that get no column and a row of minus
            infinities. Lesson 16 packs such a pair into one integer.
        """,
        mistakes=[
            Mistake(
                "Lanes meet in no particular order of columns, so a tie must compare them.",
                ("rival > score or (rival == score and its_column < column)", "rival > score"),
            ),
            Mistake(
                "Say which mode has stride 1, with `leading_dim`: in a 1 x 1 matrix both have.",
                ("leading_dim=1", ""),
            ),
            Mistake(
                "Scores may all be negative, so the maximum starts from minus infinity.",
                ("Float32(-Float32.inf)", "Float32(0)"),
            ),
            Mistake(
                "Thread 0 reads the other warps' results before they are written.",
                ("    cute.arch.sync_threads()\n", ""),
            ),
        ],
    ),
]
