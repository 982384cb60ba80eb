"""The exercises of lesson 14."""

from typing import Any

from course_lib.lessons.l14_radix_select.cases import (
    grouped_keys,
    histograms,
    in_index_order,
    keys_and_ks,
    keys_and_places,
    keys_to_compact,
    keys_to_count,
    once_and_k_groups,
    separates,
)
from course_lib.teaching.catalog import Exercise, Lesson, Mistake
from course_lib.teaching.triton_checks import TritonRunner, describe_case, passes, same_tensors

KERNELS = "course_lib.examples.selection"
RADIX = "course_lib.topk.triton_helpers"
READY_MADE = [".sort", ".topk", ".argsort", ".kthvalue"]


WHOLE_ROW_AGAIN = Mistake(
    "The whole row is read a second time. Only the chosen groups can hold a winner.",
    (
        """    position = tl.arange(0, K * GROUP)
    slot = position // GROUP
    index = tl.load(chosen + slot, mask=slot < k, other=0) * GROUP + position % GROUP
    real = (slot < k) & (index < n)
""",
        """    index = tl.arange(0, N)
    real = index < n
""",
    ),
)


def in_triton(name: str, **details: Any) -> Exercise:
    details.setdefault("same", same_tensors)
    return Exercise(
        name, runner=TritonRunner(), describe=describe_case, forbids=READY_MADE, **details
    )


LESSON = Lesson(
    "14_radix_select",
    "Radix select",
    [
        Exercise(
            "digits_by_hand",
            kind="predict",
            title="Select in base ten",
            statement="""
                Find the k = 6 greatest of these keys, first by their tens and then by their units:

                    index   0   1   2   3   4   5   6   7   8   9
                    key    47  83  52  58  19  52  91  55  50  52

                Replace each `...` with a number, or for the last question an increasing list.
            """,
            answer=f"{__package__}.cases:digits_by_hand",
            hints=(
                "Count the keys with each tens digit, and add the counts up from 9 downward.",
                "The running total passes 6 in the fifties. The keys above those have won.",
                "Among the fifties you want four: 58, 55, and two of the three that are equal.",
            ),
            why="""
                91 and 83 win in the first pass, so four winners are among the six keys in the
                fifties. 58 and 55 win in the second, which leaves two places for three 52s, and
                the contract gives them to the lowest indices.
            """,
            mistakes=[
                Mistake(
                    "Keys above the pivot have already won: take them off k.",
                    value={"winners still to find after the first pass": 6},
                ),
                Mistake(
                    "That would make seven winners. Only the first ties get in.",
                    value={"indices of the winners that equal it": [2, 5, 9]},
                ),
            ],
        ),
        in_triton(
            "digit_of",
            title="Cut a key into digits",
            statement="""
                Return byte number `place` of each key, where place 0 is the top byte, as an int32
                from 0 to 255. Negative keys must get lower top digits than the others. A key has
                `keys.dtype.primitive_bitwidth` bits: 8, 16, 32 or 64.
            """,
            answer=f"{KERNELS}:try_digit_of",
            writes=[f"{RADIX}:digit_of"],
            cases=keys_and_places,
            hints=(
                "Flip one bit, shift, and mask.",
                "`lowest(keys.dtype)` has only the sign bit set, so XOR with it flips the sign. "
                "The top byte needs a shift of the width less 8.",
                "`((keys ^ lowest(keys.dtype)) >> shift).to(tl.int32) & 255`.",
            ),
            why="""
                Flipping the sign bit adds half the range to every key, so that the least becomes
                all zeros and the greatest all ones. The keys then order as their digits do. The
                mask also removes the copies of the top bit that a signed shift brings in.
            """,
            mistakes=[
                Mistake(
                    "Negative keys have their top bit set, so their digits are highest. Flip it.",
                    ("(keys ^ lowest(keys.dtype))", "keys"),
                ),
                Mistake(
                    "Places count from the top byte, not the bottom one.",
                    ("keys.dtype.primitive_bitwidth - 8 - 8 * place", "8 * place"),
                ),
            ],
        ),
        in_triton(
            "pivot_digit",
            title="Read the pivot off a histogram",
            statement="""
                `histogram[d]` keys have digit d. Return two scalars: the digit of the k-th
                greatest key, and how many of the k winners have that digit. There are
                `histogram.numel` bins, and at least k keys.
            """,
            answer=f"{KERNELS}:try_pivot_digit",
            writes=[f"{RADIX}:pivot_digit"],
            cases=histograms,
            hints=(
                "For each digit, work out how many keys have that digit or a greater one.",
                "That is the total, less `tl.cumsum`, plus the bin itself. The pivot is the "
                "greatest digit for which it is at least k.",
                "`pivot = tl.max(tl.where(reaching >= k, digit, 0))`. Then take the keys with "
                "`digit > pivot` off k.",
            ),
            why="""
                At least k keys reach the pivot and fewer than k reach the next digit, so the k-th
                greatest is in the pivot's bin, which cannot be empty. All the keys above that bin
                win, and the rest of the winners are in it.
            """,
            mistakes=[
                Mistake(
                    "When exactly k keys reach a digit, the k-th greatest has that digit.",
                    ("reaching >= k", "reaching > k"),
                ),
                Mistake(
                    "Only the keys above the pivot have won. Those in its bin are still in doubt.",
                    ("digit > pivot", "digit >= pivot"),
                ),
            ],
        ),
        in_triton(
            "find_threshold",
            title="Find the threshold a bit at a time",
            statement="""
                Return a scalar of the keys' type that at least k keys reach and at most k exceed.
                The k-th greatest key is always one. Keys are signed, of 8 to 64 bits. A variable
                keeps its type through a loop, so make scalars with `tl.full((), n, keys.dtype)`.
            """,
            answer=f"{KERNELS}:try_find_threshold",
            writes=[f"{RADIX}:find_threshold"],
            cases=keys_and_ks,
            same=None,
            law=separates,
            hints=(
                "Start from `lowest(keys.dtype)`, which every key reaches, and try to raise it.",
                "For each bit from the top, flip it. Flipping the sign bit takes the least key to "
                "0, so that raises it too. Keep the flip if at least k keys still reach it.",
                "`trial = threshold ^ (tl.full((), 1, keys.dtype) << bit)`, `count = tl.sum((keys "
                ">= trial).to(tl.int32))`, `threshold = tl.where(count >= k, trial, threshold)`.",
            ),
            why="""
                This is a binary search over all possible keys for the greatest that k keys reach.
                It may stop as soon as exactly k do: the threshold then lies between the winners
                and the rest, and it does not matter where.
            """,
            mistakes=[
                Mistake(
                    "The lowest bit is never tried.",
                    ("(bit >= 0)", "(bit > 0)"),
                ),
                Mistake(
                    "The threshold starts at 0, so it can never be negative.",
                    ("lowest(keys.dtype), keys.dtype)", "0, keys.dtype)"),
                    ("primitive_bitwidth - 1", "primitive_bitwidth - 2"),
                ),
            ],
        ),
        in_triton(
            "compact",
            title="Give each winner a slot",
            statement="""
                The winners are all keys above `threshold`, and the first `ties` keys that equal
                it. Return two tiles: whether each key wins, and for a winner how many winners come
                before it. A loser's slot may be anything. Two scans are fine: the docstring's
                single scan is the library's refinement.
            """,
            answer=f"{KERNELS}:try_compact",
            writes=[f"{RADIX}:compact"],
            cases=keys_to_compact,
            hints=(
                "`tl.cumsum(flags.to(tl.int32), axis=0)` counts the true flags up to and "
                "including each place.",
                "One scan numbers the ties, which says who wins. A second numbers the winners.",
                "`wins = above | (tied & (tl.cumsum(tied.to(tl.int32), axis=0) <= ties))`. The "
                "slot is the scan of `wins`, less 1.",
            ),
            why="""
                A scan gives each winner a slot of its own, in index order, with no atomics, so the
                answer is the same on every run. Two scans are right. The library needs only one,
                by counting the two kinds in the two halves of one integer.
            """,
            mistakes=[
                Mistake(
                    "Every tie wins, so there are too many winners. Let in only the first `ties`.",
                    ("(tied & (tied_so_far <= ties))", "tied"),
                    ("tl.minimum(tied_so_far, ties)", "tied_so_far"),
                ),
                Mistake(
                    "`tl.cumsum` counts the element itself, so the first slot is 1. Subtract 1.",
                    ("ties) - 1", "ties)"),
                ),
                Mistake(
                    "Ties that lost still take up slots, which leaves gaps.",
                    ("tl.minimum(tied_so_far, ties)", "tied_so_far"),
                ),
            ],
        ),
        in_triton(
            "shared_histogram",
            title="Count with many blocks",
            statement="""
                Each program has TILE of the n keys. Count their top digits, `digit_of(keys, 0)`,
                into `histogram`: 256 counts that start at zero and that all programs share.
            """,
            answer=f"{KERNELS}:top_byte_histogram",
            writes=["top_byte_kernel"],
            cases=keys_to_count,
            hints=(
                "Count your own tile first, with `tl.histogram(digits, 256, mask=...)`.",
                "A load, an add and a store would race with the other programs. The positions "
                "past n hold a digit too.",
                "`tl.atomic_add(histogram + tl.arange(0, 256), counts)`.",
            ),
            why="""
                Integer addition gives the same total in any order, so the histogram is the same
                on every run although the programs are not. Counting the tile first makes it one
                atomic a bin, where an atomic for each key would queue at the few popular bins.
            """,
            mistakes=[
                Mistake(
                    "The positions past n are counted too. `tl.histogram` needs the mask as well.",
                    ("256, mask=i < n)", "256)"),
                ),
                Mistake(
                    "A masked lane holds junk, which is counted. Give `tl.histogram` the mask too.",
                    ("256, mask=i < n)", "256)"),
                    (", other=0)", ")"),
                ),
                Mistake(
                    "Another program may add between your load and your store, and its counts are "
                    "then lost. Use `tl.atomic_add`.",
                    (
                        "tl.atomic_add(histogram + tl.arange(0, 256), counts, mask=counts > 0, "
                        'sem="relaxed")',
                        "bins = histogram + tl.arange(0, 256)\n"
                        "    tl.store(bins, tl.load(bins) + counts)",
                    ),
                ),
            ],
        ),
        in_triton(
            "reread_groups",
            kind="budget",
            title="Reread only the best groups",
            statement="""
                `best_groups` has read the row once, and `chosen` lists its k best groups in
                increasing order. Group g is the GROUP keys from index g * GROUP on, and the last
                group may be short. This kernel ignores all that and reads the whole row again.
                Make it read only the chosen groups.
            """,
            answer=f"{KERNELS}:select_by_groups",
            writes=["second_look_kernel"],
            cases=grouped_keys,
            reference=in_index_order,
            budget=passes(once_and_k_groups),
            start=WHOLE_ROW_AGAIN,
            hints=(
                "Only `index` and `real` need to change. Use a tile of K * GROUP positions.",
                "Position p is element p % GROUP of the group in `chosen[p // GROUP]`. Two things "
                "can be out of range: the slot in `chosen`, and the index.",
                "`index = tl.load(chosen + slot, mask=slot < k, other=0) * GROUP + position % "
                "GROUP`, and `real = (slot < k) & (index < n)`.",
            ),
            why="""
                An element outside the chosen groups is beaten by each of their k maxima, so it
                cannot win. The groups are listed in increasing order, so positions rise with
                indices, and `store_best` still gives a tie to the lowest index.
            """,
            mistakes=[
                WHOLE_ROW_AGAIN,
                Mistake(
                    "The last group may be short, so the index needs a mask too.",
                    ("(slot < k) & (index < n)", "slot < k"),
                ),
                Mistake(
                    "The slots from k to K - 1 hold no group, but are read as copies of group 0.",
                    ("(slot < k) & (index < n)", "index < n"),
                ),
            ],
        ),
    ],
)
