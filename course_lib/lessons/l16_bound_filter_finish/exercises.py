"""The exercises of lesson 16."""

import math

from course_lib.lessons.l16_bound_filter_finish.cases import (
    bad_guesses,
    candidates_read,
    finishing_cases,
    histogram_cases,
    kth_key,
    last_rung_cases,
    marking_cases,
    masks_of,
    maxima_cases,
    overflowing_cases,
    survivors_listed,
    tile_cases,
)
from course_lib.lessons.shared.ladder import PACKAGE
from course_lib.lessons.shared.ladder_cases import (
    step_exercise,
    topk_exercise,
)
from course_lib.teaching import cute_checks
from course_lib.teaching.catalog import Budget, Exercise, Lesson, Mistake
from course_lib.teaching.kernel_checks.budgets import Meter, traffic_budget

BENCHES, FILTERS = f"{PACKAGE}.benches", f"{PACKAGE}.filters"

A_BIN_AT_A_TIME = (
    "    loaded = cute.local_tile(counts, (BINS_A_LANE,), (lane,)).load()\n",
    "    loaded = cute.make_rmem_tensor(BINS_A_LANE, Int32)\n"
    "    for i in cutlass.range(BINS_A_LANE, unroll=1):\n"
    "        loaded[i] = counts[BINS_A_LANE * lane + i]\n",
)

LESSON = Lesson(
    "16_bound_filter_finish",
    "Bound, filter, finish",
    [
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
            start=Mistake(
                "", ("(VECTOR, (1, VECTOR * THREADS))", "(VECTOR * vectors, (1, VECTOR))")
            ),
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
        step_exercise(
            "mark_the_survivors",
            title="Two instructions a score",
            statement="""
                Write `mark`. `words` is a Python list of the bits of up to 32 scores, and `bound`
                is a key. Turn the *bound* into a float, once, with `bits_of(bound, LARGEST)` and
                `.bitcast(Float32)`, and compare floats. Do not work out a key for each score.

                Mind the contract: a NaN reaches every bound. And write a bit as `Int32(1) << i`,
                because Python's `1 << 31` does not fit an `Int32`.
            """,
            answer=f"{BENCHES}:mark_rows",
            writes=[f"{FILTERS}:mark"],
            forbids=["course_lib.topk.cute_helpers:key_of"],
            cases=marking_cases,
            reference=masks_of,
            hints=(
                "A list can only be indexed while compiling: loop with `cutlass.range_constexpr`.",
                "Every comparison with a NaN is false. Which one do you *want* to be false for it?",
                "`if not words[i].bitcast(Float32) < least: mask |= Int32(1) << i`.",
            ),
            why="""
                "Not less than" is true for a greater score, an equal one and a NaN, and the GPU
                has it as one instruction. The two zeros compare equal, as the contract wants.
                Setting the bit is a second instruction, done or not by a flag, with no branch.
            """,
            mistakes=[
                Mistake(
                    "`>=` is false for a NaN, so the greatest score of all is dropped.",
                    ("not words[i].bitcast(Float32) < least", "words[i].bitcast(Float32) >= least"),
                ),
                Mistake("A score that equals the bound survives.", ("< least", "<= least")),
                Mistake(
                    "Raw bits are not keys: negative scores compare the wrong way round.",
                    ("not words[i].bitcast(Float32) < least", "words[i] >= bound"),
                ),
            ],
        ),
        topk_exercise(
            "place_by_counting",
            kind="budget",
            title="Finish with a counting sort",
            statement="""
                `finish_by_counting` has sorted the `total` survivors into bins, and then ignores
                the bins: it compares each survivor with all the others. Make use of them. Bin b is
                `shared.binned[shared.starts[b]:shared.counts[b]]`, the best bin is number 0, and
                `bin_of(key_in(candidate), high, shift)` is a candidate's bin.

                Budget: 25 reads of a candidate for each of the k places.
            """,
            answer=f"{PACKAGE}.one_tile:counting_finish",
            writes=[f"{PACKAGE}.finishes:finish_by_counting"],
            imports=[
                f"from {PACKAGE}.bins import bin_of",
            ],
            start=Mistake(
                "",
                ("        bin = bin_of(key_in(candidate), high, shift)\n", ""),
                ("        first, end = shared.starts[bin], shared.counts[bin]\n", ""),
                ("first + count_better", "count_better"),
                ("first, end)", "0, total)"),
            ),
            cases=finishing_cases,
            budget=traffic_budget(
                "reads of a candidate",
                lambda x, values, _: 25 * math.prod(values.shape),
                candidates_read,
            ),
            hints=(
                "Everything in an earlier bin beats you, and nothing in a later one does.",
                "Your place is the number in earlier bins, plus those that beat you in your own.",
                "With `first, end = shared.starts[bin], shared.counts[bin]`, the place is "
                "`first + count_better(candidate, shared.binned, first, end)`.",
            ),
            why="""
                A bin's start *is* the number of survivors in better bins. The atomics left each
                bin in an order that changes from run to run, but no two candidates are equal, so
                counting those that beat you gives the same place every time.
            """,
            mistakes=[
                Mistake(
                    "The order inside a bin is whatever the atomics made it. Rank within the bin.",
                    ("first + count_better(candidate, shared.binned, first, end)", "slot"),
                ),
                Mistake(
                    "That is the place within the bin. Add the survivors in the bins before it.",
                    ("first + count_better", "count_better"),
                ),
                Mistake(
                    "There is no need to read the earlier bins: their total is this bin's start.",
                    ("first + count_better", "count_better"),
                    ("binned, first, end)", "binned, 0, end)"),
                ),
            ],
        ),
        topk_exercise(
            "lost_winners",
            kind="bug",
            title="Safe, and wrong",
            statement="""
                This top-k never writes out of bounds, and is right on random rows. On a row where
                more than `CAPACITY` scores reach the bound, it loses winners without a word,
                although `settle` is there to catch just that. Find out why it does not.
            """,
            answer=f"{PACKAGE}.one_tile:counting_finish",
            writes=[f"{FILTERS}:{name}" for name in ("keep_marked", "count_kept", "settle")],
            start=Mistake(
                "",
                ("return shared.kept[0]", "return cutlass.min(shared.kept[0], CAPACITY)"),
                (" Returns how many survived, with or without room.", " Returns the count."),
            ),
            cases=overflowing_cases,
            hints=(
                "When does `settle` search? Follow its `total` back to where it comes from.",
                "Can `total > CAPACITY` ever be true?",
                "`count_kept` must return the counter as it is. Only the *stores* stop at the end.",
            ),
            why="""
                The counter goes on counting after the list is full, and that is the only sign that
                anything was dropped. Clamping it makes a full list look like a complete one. Which
                survivors got in depends on the order of the atomics, so the wrong answer is not
                even the same twice.
            """,
            mistakes=[
                Mistake(
                    "The count is cut down to the room that there is, so an overflow goes unseen.",
                    ("return shared.kept[0]", "return cutlass.min(shared.kept[0], CAPACITY)"),
                ),
                Mistake(
                    "The stores do have to stop when the list is full.",
                    ("(mask != 0) & (slot < CAPACITY)", "mask != 0"),
                ),
            ],
        ),
        topk_exercise(
            "search_for_a_bound",
            title="The way out",
            statement="""
                Write `search`. Bounds here are whole candidates, so each step up in the bound drops
                at most one survivor, and a bound that fits always exists. The first may be far too
                high, or far too low. Bisect: `floor_of(Int32(LOWEST_KEY))` is below every
                candidate, `floor_of(Int32(-LOWEST_KEY))` is above them all, and
                `halfway(low, high)` finds the middle without overflowing. The survivors of your
                last attempt are the ones that get finished.
            """,
            answer=f"{BENCHES}:search_from",
            writes=[f"{FILTERS}:search"],
            forbids=[f"{FILTERS}:settle"],
            cases=bad_guesses,
            hints=(
                "Keep a `low` that is known to be too low, and a `high` that is too high.",
                "Too few survivors means that the bound was too high. Too many, too low.",
                "`while (total < k) | (total > CAPACITY):` move `high` or `low` to `bound`, set "
                "`bound = halfway(low, high)`, and attempt it.",
            ),
            why="""
                Each attempt halves the range of 64-bit numbers that is left, so no row needs more
                than about 64, and ties are told apart by their indices. Every thread gets the same
                `total`, so all go round the loop together and reach the same barriers.
            """,
            mistakes=[
                Mistake(
                    "A bound can also be too high: fewer than k survivors leave places empty.",
                    ("while (total < k) | (total > CAPACITY):", "while total > CAPACITY:"),
                ),
                Mistake(
                    "More than `CAPACITY` survivors do not fit: some of them were never stored.",
                    ("while (total < k) | (total > CAPACITY):", "while total < k:"),
                ),
                Mistake(
                    "`low + high` can overflow 64 bits, and the search then goes in circles. Use "
                    "`halfway`.",
                    ("halfway(low, high)", "(low + high) // 2"),
                ),
                Mistake(
                    "One more attempt may not be enough. Go on until the count fits.",
                    ("while (total < k)", "if (total < k)"),
                ),
            ],
        ),
        topk_exercise(
            "your_own_rung",
            kind="budget",
            title="The last rung is yours",
            statement="""
                Write `four_groups`, and the kernel that it launches, a block of `THREADS` threads
                for each row. It must keep the contract on every row, hard ones too. Use any of the
                ladder's steps: those that you are likely to want are imported.

                Budget: on ordinary rows of 4,096 with k = 112, at most 1.5 k survivors a row may be
                written to `shared.survivors`. One group for each thread lets through about 2.3 k.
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
    ],
)
