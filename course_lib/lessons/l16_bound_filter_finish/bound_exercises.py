"""Exercises on the first step: reading a tile, and finding a bound in it."""

from course_lib.lessons.l16_bound_filter_finish.cases import (
    histogram_cases,
    kth_key,
    maxima_cases,
    tile_cases,
)
from course_lib.lessons.shared.ladder import PACKAGE
from course_lib.lessons.shared.ladder_cases import step_exercise
from course_lib.teaching import cute_checks
from course_lib.teaching.catalog import Exercise, Mistake

BENCHES = f"{PACKAGE}.benches"
A_BIN_AT_A_TIME = (
    "    loaded = cute.local_tile(counts, (BINS_A_LANE,), (lane,)).load()\n",
    "    loaded = cute.make_rmem_tensor(BINS_A_LANE, Int32)\n"
    "    for i in cutlass.range(BINS_A_LANE, unroll=1):\n"
    "        loaded[i] = counts[BINS_A_LANE * lane + i]\n",
)

EXERCISES = [
    Exercise(
        "bounds_by_hand",
        kind="predict",
        title="Which groups give the better bound?",
        statement="""
            We want the best k = 3 of this row, and split it into four groups of four:

                3 1 4 2 9 8 7 5 2 6 1 0 4 3 2 1

            A: each group is four neighbours, the layout (4, 4):(4, 1).
            B: the scores are dealt out like cards, the layout (4, 4):(1, 4).

            For each way, what is the bound, and how many scores survive it?
        """,
        answer=f"{__package__}.cases:small_bounds",
        hints=(
            "Write down the four maxima. The bound is the third greatest of them.",
            "In B, group 0 holds columns 0, 4, 8 and 12.",
            "A's maxima are 4, 9, 6 and 4. A score that equals the bound survives.",
        ),
        why="""
            The best scores lie side by side, as they often do in real rows. In A they share a
            group, which reports only one of them, so the bound sinks to 4. In B each lands in
            a group of its own, and the bound is the third best score itself.
        """,
        mistakes=[
            Mistake(
                "A score that equals the bound survives.",
                value={"A: survivors": 5, "B: survivors": 2},
            ),
            Mistake(
                "The bound is the third best of the group maxima, not of the whole row.",
                value={"A: bound": 7, "A: survivors": 3},
            ),
        ],
    ),
    step_exercise(
        "interleave_the_tile",
        kind="budget",
        title="A tile that reads each sector once",
        statement="""
            `tile_layout` gives each of 128 threads `vectors` vectors of 4 neighbouring scores.
            As it stands, a thread's vectors are neighbours too. Change the strides.

            Budget: each sector of the row is touched once.
        """,
        answer=f"{BENCHES}:copy_tile",
        writes=[f"{PACKAGE}.tiles:tile_layout"],
        forbids=[f"{PACKAGE}.tiles:tile_for"],
        start=Mistake("", ("(VECTOR, (1, VECTOR * THREADS))", "(VECTOR * vectors, (1, VECTOR))")),
        cases=tile_cases,
        reference=lambda x, _: x,
        budget=cute_checks.sectors(lambda x, _: len(x) // 8, "x"),
        hints=(
            "A vector is half a sector. Who reads the other half, and when?",
            "Neighbouring threads should read neighbouring vectors in the same request.",
            "The next thread is `VECTOR` columns on. A thread's next vector comes after one "
            "from every thread.",
        ),
        why="""
            A warp's request now covers 512 neighbouring bytes: 16 whole sectors, where before
            it touched half of each of 32. The same change deals the row out among the threads'
            groups, so that a run of winners gives many high maxima and a tight bound.
        """,
        mistakes=[
            Mistake(
                "One request takes one vector from each lane, and yours are a whole share "
                "apart: each uses half a sector.",
                ("(VECTOR, (1, VECTOR * THREADS))", "(VECTOR * vectors, (1, VECTOR))"),
            ),
            Mistake(
                "Strides count scores, not vectors: the 128 threads cover 512 columns.",
                ("(1, VECTOR * THREADS)", "(1, THREADS)"),
            ),
        ],
    ),
    step_exercise(
        "rank_the_maxima",
        cute_checks.barriers(2),
        title="A bound from the threads' maxima",
        statement="""
            Write `bound_by_ranking`, which all 128 threads call together. Each offers the key
            of its own best score, and all get back the `rank`-th greatest of those keys. Keys
            may tie. `shared.board` has a slot for each thread, and one more at `THREADS`.
            Use at most two barriers.
        """,
        answer=f"{BENCHES}:hear_bound",
        writes=[f"{PACKAGE}.bounds:bound_by_ranking"],
        cases=maxima_cases,
        reference=kth_key,
        hints=(
            "Post every key on the board. A thread's place is the number of keys ahead of it.",
            "Break ties by thread number, so that exactly one thread has place `rank - 1`. "
            "That thread posts its key in the spare slot.",
            "`ahead += Int32((theirs > best) | ((theirs == best) & (other < me)))`, with a "
            "barrier before the loop and another before everyone reads `board[THREADS]`.",
        ),
        why="""
            With ties broken by thread number, the 128 places are all different, so one thread
            and only one writes the spare slot. It needs a slot of its own, because slower
            warps are still reading the others. All lanes read the same word at once, which
            is a broadcast and not a bank conflict.
        """,
        mistakes=[
            Mistake(
                "Tied keys get the same place, so perhaps no thread has place `rank - 1`.",
                ("(theirs > best) | ((theirs == best) & (other < me))", "theirs > best"),
            ),
            Mistake(
                "The greatest key has rank 1, and nobody ahead of it.",
                ("ahead == rank - 1", "ahead == rank"),
            ),
            Mistake(
                "Slot 0 is still being read by slower warps. Use the spare slot.",
                ("board[THREADS] = best", "board[0] = best"),
                ("return board[THREADS]", "return board[0]"),
            ),
        ],
    ),
    step_exercise(
        "scan_the_bins",
        kind="budget",
        title="Scan a histogram with no bank conflicts",
        statement="""
            In `counts_before`, each lane of a warp takes 4 neighbouring bins of a histogram in
            shared memory. It is right, but its reads queue at the banks. Keep each lane's bins
            as they are, and change how it reads them.

            Budget: no bank conflicts.
        """,
        answer=f"{BENCHES}:scan_bins",
        writes=[f"{PACKAGE}.bins:counts_before"],
        start=Mistake("", A_BIN_AT_A_TIME),
        cases=histogram_cases,
        reference=lambda counts, _: (counts.cumsum(0) - counts).int(),
        budget=cute_checks.bank_conflicts(0),
        hints=(
            "The first read takes words 0, 4, 8, ..., 124. How many banks is that?",
            "Shared memory serves a 16-byte read to 8 lanes at a time: all 32 banks, once.",
            "Take the lane's four bins with `cute.local_tile`, `load()` them as one vector, "
            "and index the result.",
        ),
        why="""
            Read one at a time, the layout (32, 4):(4, 1) uses 8 banks, so each of four reads
            takes four turns. As one vector it takes four turns in all, each using every bank.
            A compiler may join four reads that are written out; `load()` leaves less to luck.
        """,
        mistakes=[
            Mistake(
                "A turn of the loop reads one word. Lanes 0, 8, 16 and 24 then share a bank.",
                A_BIN_AT_A_TIME,
            ),
            Mistake(
                "Bins 32 apart have no conflicts, but the scan needs a lane's side by side.",
                ("loaded[i]", "counts[lane + WARP * i]"),
            ),
        ],
    ),
]
