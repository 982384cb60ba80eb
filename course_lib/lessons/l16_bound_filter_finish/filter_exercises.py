"""Exercises on the survivors: marking them, placing them, and having too many."""

import math

from course_lib.lessons.l16_bound_filter_finish.cases import (
    bad_guesses,
    candidates_read,
    finishing_cases,
    marking_cases,
    masks_of,
    no_search_on_ordinary_rows,
    overflowing_cases,
)
from course_lib.lessons.shared.ladder import PACKAGE
from course_lib.lessons.shared.ladder_cases import step_exercise, topk_exercise
from course_lib.teaching import cute_checks
from course_lib.teaching.catalog import Mistake
from course_lib.teaching.kernel_checks.budgets import traffic_budget

BENCHES = f"{PACKAGE}.benches"
FILTERS = f"{PACKAGE}.filters"

EXERCISES = [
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

            Budget: an ordinary row needs no search, so `x` gets few requests.
        """,
        answer=f"{PACKAGE}.one_tile:counting_finish",
        writes=[f"{FILTERS}:{name}" for name in ("keep_marked", "count_kept", "settle")],
        start=Mistake(
            "",
            ("return shared.kept[0]", "return cutlass.min(shared.kept[0], CAPACITY)"),
            (" Returns how many survived, with or without room.", " Returns the count."),
        ),
        cases=overflowing_cases,
        budget=cute_checks.requests(no_search_on_ordinary_rows, "x"),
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
]
