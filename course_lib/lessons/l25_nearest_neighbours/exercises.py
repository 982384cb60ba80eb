"""The exercises of lesson 25."""

from course_lib.lessons.l25_nearest_neighbours import cases
from course_lib.teaching.catalog import Exercise, Lesson, Mistake
from course_lib.teaching.checking.runner import TorchRunner
from course_lib.teaching.cute_checks import HopperRunner, describe_case, same_tensors
from course_lib.teaching.kernel_checks.budgets import traffic_budget

HOME = "course_lib.examples.nearest"

ONE_TEST_EACH = Mistake(
    "Every score has a test and a branch of its own. Test the best of several first.",
    code='''
    @cute.jit
    def sift(
        rScores: cute.Tensor,
        cScores: cute.Tensor,
        bound: Float32,
        lists: tuple[cute.Tensor, ...],
        n: cutlass.Constexpr[int],
    ) -> None:
        """`append` those of a query's 32 scores that reach `bound`, and whose row is below `n`."""
        for j in cutlass.range_constexpr(32):
            query, row = cScores[j]
            if rScores[j] >= bound and row < n:
                append(lists, query, rScores[j], row)
    ''',
)

LESSON = Lesson(
    "25_nearest_neighbours",
    "Nearest neighbours",
    [
        Exercise(
            "search_by_hand",
            kind="predict",
            title="Size a search",
            statement="""
                There are 4,000 queries and a million rows in random order, and k is 10. The sample
                has one row in 25. A gigabyte is 10^9 bytes, and a megabyte 10^6.
            """,
            answer=f"{HOME}.samples:search_by_hand",
            hints=(
                "There is a score of 4 bytes for every pair of a query and a row.",
                "Ten rows of the sample reach the bound, and each stands for 25 of the corpus.",
                "The sample is scored once for the bound, and again as part of the whole corpus.",
            ),
            why="""
                4,000 x 10^6 x 4 bytes is 16 GB. For 4% more arithmetic, the bound lets about
                10 x 25 rows through, and lists with room for four times that take 32 MB.
            """,
            mistakes=[
                Mistake(
                    "Ten rows of the sample reach it, but the sample is only a 25th of the corpus.",
                    value={"rows that reach the sample's 10th best, on average": 10},
                ),
                Mistake("An fp32 score has 4 bytes.", value={"gigabytes of fp32 scores": 4}),
            ],
        ),
        Exercise(
            "maxima_of_a_product",
            title="An epilogue that keeps maxima",
            statement="""
                Write the kernel that `score_maxima` launches, with a CTA for each tile. A group is
                the 32 rows of a tile whose scores one thread holds: group `4 * tile + lane % 4`.
                `mMaxima[query, group]` is its best score. Rows from `n` on do not count.
            """,
            answer=f"{HOME}.epilogues:score_maxima",
            writes=["maxima_kernel"],
            runner=HopperRunner(),
            cases=cases.maxima_cases,
            reference=cases.maxima_of,
            same=same_tensors,
            describe=describe_case,
            hints=(
                "`block_idx()` gives the tile of queries and the tile of the corpus. Pass both to "
                "`tile_of_scores`, outside any `if`.",
                "`tXcX[i, j]` is `(query, row)`. The query is the same for every j. Index "
                "registers with `cutlass.range_constexpr`.",
                "For i in 0 and 1: start at `Float32(-Float32.inf)`, take `cute.arch.fmax` over "
                "the j whose row is below `n`, and store it if the query is below "
                "`mMaxima.shape[0]`.",
            ),
            why="""
                A group is whatever one thread already holds, so its maximum needs no shuffle and no
                shared memory. The coordinates guard both edges: TMA fills the overhang with
                zeros, and a score of 0 beats every negative one.
            """,
            mistakes=[
                Mistake(
                    "Rows past the end score 0, which beats a negative score. Leave them out.",
                    ("if tXcX[i, j][1] < n:", "if tXcX[i, j][1] >= 0:"),
                ),
                Mistake(
                    "Scores can be negative. Start from minus infinity.",
                    ("Float32(-Float32.inf)", "Float32(0.0)"),
                ),
                Mistake(
                    "The last tile of queries hangs over the edge.",
                    ("if query < mMaxima.shape[0]:", "if query >= 0:"),
                ),
            ],
        ),
        Exercise(
            "sample_in_strips",
            title="A sample that keeps neighbours apart",
            statement="""
                Return the layout. Take as many tiles as there are whole steps of `spacing` in a
                strip.
            """,
            answer=f"{HOME}.samples:sample_strips",
            cases=cases.corpus_sizes,
            observe=cases.sampled_rows,
            hints=(
                "The layout has two modes: 128 places, and some tiles.",
                "How far apart are two places of one tile? And the same place of two tiles?",
                "With `length = n // 128`, the strides are `(length, spacing)`.",
            ),
            why="""
                Cutting `corpus[::spacing]` into tiles gives the strides (spacing, 128 x spacing).
                Here the short stride belongs to the tiles, so neighbours never share a group.
            """,
            mistakes=[
                Mistake(
                    "That fills a tile with neighbours. Its places should be a strip apart.",
                    ("(length, spacing))", "(spacing, 128 * spacing))"),
                ),
                Mistake(
                    "Those tiles cover only the start of each strip.",
                    ("(length, spacing))", "(length, 1))"),
                ),
            ],
        ),
        Exercise(
            "survivors_of_a_product",
            title="An epilogue that filters",
            statement="""
                Write a kernel, and this launcher for it. `mQ` and `mC` are bfloat16, with static
                shapes. Any design passes that makes the right lists.
            """,
            answer=f"{HOME}.epilogues:keep_survivors",
            imports=[
                "import cutlass",
                "from cutlass import Int32",
                f"from {HOME}.product import Source, tile_of_scores",
            ],
            forbids=[f"{HOME}.epilogues:sift_survivors", f"{HOME}.epilogues:sifting_kernel"],
            runner=HopperRunner(),
            cases=cases.filter_cases,
            reference=lambda *_: None,
            same=None,
            law=cases.lists_are_right,
            describe=describe_case,
            hints=(
                "The launcher is `score_maxima`'s with other tensors, and the kernel starts as "
                "yours did. `mScores.shape` is (queries, capacity).",
                "Read `mBounds[query]` only if the query exists. A score survives if it reaches "
                "the bound and its row exists.",
                "`slot = cute.arch.atomic_add(mCounts.iterator + query, Int32(1))`, and then "
                "store the score and the row only `if slot < capacity`.",
            ),
            why="""
                A query's survivors turn up in many CTAs, and an atomic in global memory is the one
                thing that they can all agree through. It gives each survivor a slot of its own,
                and its total says afterwards whether there was room for all.
            """,
            mistakes=[
                Mistake(
                    "A score that equals the bound survives too.",
                    ("if score >= bound and", "if score > bound and"),
                ),
                Mistake(
                    "Rows past the end score 0, which reaches a negative bound.",
                    ("if score >= bound and row < n:", "if score >= bound:"),
                ),
                Mistake(
                    "A full list spills into the next query's. Count the survivor, but do not "
                    "store it.",
                    ("if slot < capacity:", "if slot >= 0:"),
                ),
            ],
        ),
        Exercise(
            "one_test_for_many",
            kind="budget",
            title="Spend little on the scores that lose",
            statement="""
                `sift` is right, but it is paid for by every score. Make it cheaper where hardly
                anything survives. The budget counts all the kernel's instructions, for each warp.
            """,
            answer=f"{HOME}.epilogues:sift_survivors",
            writes=["sift"],
            shows=["append"],
            start=ONE_TEST_EACH,
            runner=HopperRunner(),
            cases=cases.sifting_cases,
            reference=lambda *_: None,
            same=None,
            law=cases.lists_are_right,
            budget=traffic_budget(
                "instructions", cases.instructions_allowed, lambda run: run.instructions
            ),
            describe=describe_case,
            hints=(
                "A maximum takes one instruction a score, and no branch.",
                "If the best of a group falls short of the bound, so does all of it.",
                "For each group of eight, work out `best` with `cute.arch.fmax`, and put the "
                "loop that you have under `if best >= bound:`.",
            ),
            why="""
                The usual score now costs one `max`. A warp still enters the slow part if any of its
                lanes must, so a group should be small enough for all 32 lanes' to fail together.
            """,
            mistakes=[
                ONE_TEST_EACH,
                Mistake(
                    "A group whose best equals the bound has a survivor.",
                    ("if best >= bound:", "if best > bound:"),
                ),
                Mistake(
                    "A group can have several survivors, not only its best.",
                    ("if rScores[j] >= bound and", "if rScores[j] >= best and"),
                ),
            ],
        ),
        Exercise(
            "the_same_on_every_run",
            kind="bug",
            title="A search that changes its mind",
            statement="""
                On random numbers this finish is right. On a corpus with duplicates, it gives
                different rows from one run to the next. A score may be minus infinity.
            """,
            answer=f"{HOME}.search:best_of_lists",
            runner=TorchRunner(),
            cases=cases.list_cases,
            observe=cases.finish,
            hints=(
                "`topk` gives a tie to the lowest index. Of what?",
                "Slots are handed out in whatever order the CTAs ran.",
                "Sort each list by row, unused slots last, and move its scores with `gather`.",
            ),
            why="""
                `topk` breaks ties by position, so positions must be in the order of the rows. The
                library gets there more cheaply: it sorts a list again only if it sees a tie.
            """,
            mistakes=[
                Mistake(
                    "A tie goes to the earlier slot, but it should go to the lower row.",
                    ("    rows, slots = rows.masked_fill(unused, 2**31 - 1).sort(dim=1)\n", ""),
                    ("    scores = scores.gather(1, slots)\n", ""),
                ),
                Mistake(
                    "The rows are sorted, but their scores have not moved with them.",
                    ("    scores = scores.gather(1, slots)\n", ""),
                ),
                Mistake(
                    "An unused slot ties with a score of minus infinity, and must lose: give it "
                    "the highest row.",
                    ("rows.masked_fill(unused, 2**31 - 1).sort", "rows.sort"),
                ),
                Mistake(
                    "A list that overflowed may have lost a winner.",
                    ("(counts >= k) & (counts <= capacity)", "counts >= k"),
                ),
            ],
        ),
    ],
)
