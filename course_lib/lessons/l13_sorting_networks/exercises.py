"""The exercises of lesson 13."""

from collections.abc import Iterator
from typing import Any

from course_lib.examples.comparators import Network
from course_lib.lessons.l13_sorting_networks.cases import (
    FOUR_WIRES,
    by_sorting,
    comparators_allowed,
    long_rows,
    short_rows,
    tiles_and_distances,
    tiles_and_ks,
    tiles_and_steps,
    tiles_to_merge,
)
from course_lib.teaching.catalog import Exercise, Lesson, Mistake
from course_lib.teaching.triton_checks import TritonRunner, describe_case, passes, same_tensors
from course_lib.teaching.triton_checks.budgets import comparators

KERNELS = "course_lib.examples.networks"
STEPS = "course_lib.topk.triton_helpers"
SIDE_BY_SIDE = "course_lib.teaching.figures:side_by_side"
READY_MADE = [".sort", ".topk", ".bitonic_merge", ".argsort"]


def odd_even(n: int) -> list[tuple[int, int]]:
    """A network that sorts: n rounds between neighbours."""
    return [(i, i + 1) for step in range(n) for i in range(step % 2, n - 1, 2)]


def networks() -> Iterator[tuple[Network, int]]:
    """Networks that sort, and the same with one comparator missing, which few inputs notice."""
    yield [], 1
    yield [(1, 0)], 2
    for network, n in [(odd_even(2), 2), (odd_even(3), 3), (FOUR_WIRES, 4), (odd_even(6), 6)]:
        yield network, n
        yield from ((network[:i] + network[i + 1 :], n) for i in range(len(network)))
    yield odd_even(11), 11
    yield odd_even(11)[:-1], 11


ZERO_PADDING = Mistake(
    "The padding is 0.0, which beats every negative score. It needs the lowest key there is.",
    ("tl.where(i < n, float_key(scores), lowest(tl.int32))", "float_key(scores)"),
)
ROWS_K_APART = Mistake(
    "The output's rows are k apart. K is only the size of the network.",
    ("indices + row * k + rank", "indices + row * K + rank"),
)
K_PASSES = Mistake(
    "The row is read once for every winner. Keep the best K in registers, and read it once.",
    (
        """    start = 0
    while start < n:
        newcomers = bitonic_topk(load_packed(row, start, n, TILE), K)
        best = bitonic_merge(tl.maximum(best, reverse(newcomers)), K)
        start += TILE
""",
        """    previous = tl.full((), 2**63 - 1, tl.int64)
    for rank in range(K):  # find the greatest that is less than the previous winner
        winner = tl.full((), lowest(tl.int64), tl.int64)
        start = 0
        while start < n:
            packed = load_packed(row, start, n, TILE)
            winner = tl.maximum(winner, tl.max(tl.where(packed < previous, packed, winner)))
            start += TILE
        best = tl.where(tl.arange(0, K)[None, :] == rank, winner, best)
        previous = winner
""",
    ),
)


def step(name: str, **details: Any) -> Exercise:
    """An exercise on one of the library's `@triton.jit` steps, tried on a single tile."""
    return Exercise(
        name,
        answer=f"{KERNELS}:try_{name}",
        writes=[f"{STEPS}:{name}"],
        runner=TritonRunner(),
        same=same_tensors,
        describe=describe_case,
        picture=SIDE_BY_SIDE,
        forbids=[*READY_MADE, ".gather"],
        **details,
    )


LESSON = Lesson(
    "13_sorting_networks",
    "Sorting networks",
    [
        Exercise(
            "wires_by_hand",
            kind="predict",
            title="Run a network by hand",
            statement="""
                A comparator (a, b) leaves the greater of its two values on wire a. The network

                    (0, 1), (2, 3), (0, 2), (1, 3), (1, 2)

                is given [2, 7, 9, 4]. Replace each `...` with a list of four numbers, or a count.
            """,
            answer=f"{__package__}.cases:wires_by_hand",
            hints=(
                "Write the four wires down again after each comparator.",
                "(0, 1) looks at 2 and 7, and leaves 7 on wire 0. The other two wires stay.",
                "After two comparators the wires start 7, 2, 9. No comparator is ever skipped.",
            ),
            why="""
                The first two comparators sort each pair. The next two put the greater of the
                winners on top and the lesser of the losers at the bottom, which leaves only the
                middle in doubt. All five run whatever the input: a network has no branches.
            """,
            mistakes=[
                Mistake(
                    "The greater value goes to the first wire of a comparator.",
                    value={"the wires after the first two comparators": [2, 7, 4, 9]},
                ),
                Mistake(
                    "A comparator that swaps nothing still runs.",
                    value={"comparators that run on the sorted input [9, 7, 4, 2]": 0},
                ),
            ],
        ),
        Exercise(
            "sorts_everything",
            title="Prove that a network sorts",
            statement="""
                Return whether `network` puts every list of n numbers in descending order.
                `run_network(network, values)` runs it on one list. n goes up to 11, and there is
                no time for 11! = 39,916,800 orderings.
            """,
            answer="course_lib.examples.comparators:sorts_everything",
            imports=["import itertools"],
            cases=networks,
            hints=(
                "The lesson names a small set of inputs that stands for all of them.",
                "A network sorts everything if it sorts every list of zeros and ones.",
                "Loop over `itertools.product((0, 1), repeat=n)`, and compare each result with "
                "`sorted(bits, reverse=True)`.",
            ),
            why="""
                Suppose some input comes out with a small number above a greater one, g. Replace
                every number by 1 if it is at least g, and by 0 if not. Each comparator moves
                these just as it moved the numbers, so a 0 comes out above a 1. A network that
                fails at all therefore fails on one of the 2^n lists of zeros and ones.
            """,
            mistakes=[
                Mistake(
                    "One input proves nothing, even the reversed one. Try every list of 0 and 1.",
                    ("itertools.product((0, 1), repeat=n)", "[range(n)]"),
                ),
                Mistake(
                    "These networks sort in descending order.",
                    ("sorted(bits, reverse=True)", "sorted(bits)"),
                ),
            ],
        ),
        step(
            "partner",
            title="Fetch the partner's value",
            statement="""
                Return a tile like `x` that holds `x[:, i ^ DISTANCE]` at each i. A tile cannot
                be indexed, so use `tl.reshape` and `tl.sum`. `x.numel` and `x.shape` are constants.
            """,
            cases=tiles_and_distances,
            hints=(
                "Give the tile an axis of size 2 along which the partners face each other.",
                "In the shape (x.numel // (2 * DISTANCE), 2, DISTANCE), partners differ only on "
                "axis 1. If a + b is known, what is (a + b) - a?",
                "`tl.sum(pairs, axis=1, keep_dims=True) - pairs`, reshaped to `x.shape`.",
            ),
            why="""
                The reshape splits i into the bits above DISTANCE, that bit, and the bits below.
                The sum over the middle axis is the same for both partners, so taking away one's
                own value leaves the other's. Integers wrap around, so an overflow cancels too.
            """,
            mistakes=[
                Mistake(
                    "That pairs neighbours whatever DISTANCE is. The axis of size 2 needs a stride "
                    "of DISTANCE, so DISTANCE elements come after it.",
                    ("2, DISTANCE))", "DISTANCE, 2))"),
                    ("axis=1", "axis=2"),
                ),
                Mistake(
                    "That is the pair's sum. Take each element's own value off it.",
                    ("keep_dims=True) - pairs", "keep_dims=True) + 0 * pairs"),
                ),
            ],
        ),
        step(
            "compare_exchange",
            title="Run a whole step of comparators at once",
            statement="""
                Element i is paired with element i ^ DISTANCE of its row. In the first RUN
                elements, the greater of each pair goes first; in the next RUN, the lesser; and so
                on in turn. Return the new tile. Both numbers are powers of two, DISTANCE < RUN.
            """,
            cases=tiles_and_steps,
            hints=(
                "Each element decides for itself: do I keep my value, or take my partner's?",
                "`(i & DISTANCE) == 0` says that i comes first in its pair, and `(i & RUN) == 0` "
                "that its run descends. It wants the greater value if both are true, or neither.",
                "`tl.where((x > other) == (comes_first == descending), x, other)`, with "
                "`i = tl.arange(0, x.shape[1])[None, :]`.",
            ),
            why="""
                The two partners differ in `comes_first` and agree in `descending`, so exactly one
                wants the greater value and no value is lost. If they are equal, it does not
                matter who takes which.
            """,
            mistakes=[
                Mistake(
                    "Every run descends. The second, fourth and so on must ascend.",
                    ("(comes_first == descending)", "comes_first"),
                ),
                Mistake(
                    "The directions are the wrong way round: the first run descends.",
                    ("(i & RUN) == 0", "(i & RUN) != 0"),
                ),
                Mistake(
                    "Both partners take the same value, so the other one is lost.",
                    ("(comes_first == descending)", "descending"),
                ),
            ],
        ),
        step(
            "bitonic_merge",
            title="Sort a bitonic stretch",
            statement="""
                Every stretch of RUN elements in `x` is bitonic. Sort them all: the first
                descending, the second ascending, and so on. Use
                `compare_exchange(x, DISTANCE, RUN)`, `log2(RUN)`, and `tl.static_range`, whose
                counter is a constant.
            """,
            cases=tiles_to_merge,
            hints=(
                "One step at half the length leaves two bitonic halves, one all above the other.",
                "The distances are RUN / 2, RUN / 4, ..., 1. The direction stays that of the run.",
                "`for step in tl.static_range(1, log2(RUN) + 1):` exchange at `RUN >> step`.",
            ),
            why="""
                After the step at distance d, every stretch of d elements is bitonic and holds the
                right values for its place. At d = 1 the stretches are single elements.
            """,
            mistakes=[
                Mistake(
                    "The last step, at distance 1, is missing.", ("log2(RUN) + 1", "log2(RUN)")
                ),
                Mistake(
                    "The distances must shrink: the widest step comes first.",
                    ("RUN >> step, RUN)", "1 << (step - 1), RUN)"),
                ),
                Mistake(
                    "The direction belongs to the whole run, so RUN stays the same in every step.",
                    ("RUN >> step, RUN)", "RUN >> step, RUN >> (step - 1))"),
                ),
            ],
        ),
        step(
            "bitonic_topk",
            title="Keep only the better half",
            statement="""
                Return the K greatest of each row of `x`, descending, as a (rows, K) tile. Sort
                runs of K with `bitonic_sort`, then halve the row until one run is left. K may be
                1, or the whole row. `log2` works on constants, such as `x.shape[1] // K`.

                Budget: the comparators that this method needs, so no sorting of the whole row.
            """,
            cases=tiles_and_ks,
            budget=comparators(comparators_allowed),
            hints=(
                "Of a descending and an ascending run, the elementwise maximum is the best K.",
                "Each round: reshape to (the rest, 2, K), `tl.max` over axis 1, reshape to half "
                "the width, `bitonic_merge`. There are `log2(x.shape[1] // K)` rounds.",
                "`better = tl.max(tl.reshape(x, (x.numel // (2 * K), 2, K)), axis=1)`, then "
                "`x = bitonic_merge(tl.reshape(better, (x.shape[0], x.shape[1] // 2)), K)`.",
            ),
            why="""
                The maximum is the first step of a merge of 2K elements, with the losing half
                thrown away. What is left is bitonic, so a merge makes runs of it again, and they
                alternate, ready for the next round. The rounds halve in size, so all of them
                together cost no more than twice the first.
            """,
            mistakes=[
                Mistake(
                    "The maxima are bitonic, not sorted. Merge them before the next round.",
                    (
                        "bitonic_merge(tl.reshape(better, (x.shape[0], x.shape[1] // 2)), K)",
                        "tl.reshape(better, (x.shape[0], x.shape[1] // 2))",
                    ),
                ),
                Mistake(
                    "That sorts the losers too. Sort only runs of K.",
                    ("bitonic_sort(x, K)", "bitonic_sort(x, x.shape[1])"),
                ),
                Mistake(
                    "The maxima are already bitonic, so a merge will do in place of a sort.",
                    ("x = bitonic_merge(tl.reshape(better", "x = bitonic_sort(tl.reshape(better"),
                ),
                Mistake(
                    "That compares neighbours within a run. Pair each run with the next run.",
                    ("2, K)), axis=1)", "K, 2)), axis=2)"),
                ),
            ],
        ),
        Exercise(
            "awkward_sizes",
            kind="bug",
            title="Fix a kernel that only likes powers of two",
            statement="""
                This kernel is right when n and k are powers of two. N and K are n and k rounded
                up to such. It has two bugs: make it right for every size and every score.
            """,
            answer=f"{KERNELS}:short_rows_topk",
            writes=["short_rows_kernel"],
            runner=TritonRunner(),
            cases=short_rows,
            reference=by_sorting,
            same=same_tensors,
            describe=describe_case,
            forbids=READY_MADE,
            start=Mistake(ZERO_PADDING.why, *ZERO_PADDING.swaps, *ROWS_K_APART.swaps),
            hints=(
                "What is at positions n to N - 1, and can it win?",
                "Padding needs `lowest(tl.int32)` as its key. Then look at where row 1 is stored.",
                "`tl.where(i < n, float_key(scores), lowest(tl.int32))`, and `row * k`.",
            ),
            why="""
                With the lowest key, padding can at best tie with a real element, and it loses the
                tie because its index is higher. The rounded sizes shape the tiles; only the true
                sizes may reach an address.
            """,
            mistakes=[ZERO_PADDING, ROWS_K_APART],
        ),
        Exercise(
            "streaming_topk",
            kind="budget",
            title="Read a long row once",
            statement="""
                This kernel is right, but reads its row K times. Read it once: take the best K of
                each tile and merge them into `best`, with `bitonic_topk` and `bitonic_merge`.

                `load_packed` gives a (1, TILE) tile of packed keys, whose padding always loses.
                `reverse(tile)` turns each row of a tile back to front.
            """,
            answer=f"{KERNELS}:streaming_topk",
            writes=["streaming_kernel"],
            runner=TritonRunner(),
            cases=long_rows,
            reference=by_sorting,
            same=same_tensors,
            describe=describe_case,
            budget=passes(1),
            forbids=READY_MADE,
            start=K_PASSES,
            hints=(
                "Keep the `while` loop and drop the one around it. `best` stays sorted throughout.",
                "`best` descends. So do a tile's best K: reverse those, and the elementwise "
                "maximum is the best K of both.",
                "`best = bitonic_merge(tl.maximum(best, reverse(newcomers)), K)`.",
            ),
            why="""
                An element that is not among the best K so far never will be, so K registers are
                all the memory that the kernel needs. Packed keys are all different, so the order
                in which they meet cannot change who wins a tie.
            """,
            mistakes=[
                K_PASSES,
                Mistake(
                    "Both runs descend, so the maximum sets best against best and loses the "
                    "runner-up. Reverse one of them.",
                    ("reverse(newcomers)", "newcomers"),
                ),
                Mistake(
                    "The last, partial tile is skipped.",
                    ("while start < n", "while start + TILE <= n"),
                ),
            ],
        ),
    ],
)
