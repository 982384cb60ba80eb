"""The exercises of lesson 05."""

from course_lib.layout import (
    offsets,
)
from course_lib.lessons.l05_swizzles.cases import (
    bits_case,
    column_case,
    has_no_conflict,
    keeps_vectors_whole,
    vector_conflicts,
    words_case,
)
from course_lib.lessons.shared.layout_cases import PICTURES, growing, same_numbers
from course_lib.teaching.catalog import Budget, Exercise, Lesson, Mistake

ANSWERS = "course_lib.examples.bank_conflicts"


WIDE_PADDING = Mistake(
    "That has no conflicts, but a much smaller pitch has none either.",
    ("columns if columns % 2 == 1 else columns + 1", "(columns + 31) // 32 * 32 + 1"),
)

LESSON = Lesson(
    "05_swizzles",
    "Swizzles",
    [
        Exercise(
            "turns_needed",
            title="Count the turns of one request",
            statement="""
                Lane i reads the 4-byte word number `words[i]` of shared memory. Return how many
                turns the request takes. A bank delivers one word a turn, to every lane that wants
                that word.
            """,
            answer=f"{ANSWERS}:turns_needed",
            forbids=["course_lib.layout:Request", "course_lib.layout:conflict_ways"],
            cases=growing(words_case),
            hints=(
                "Sort the words into queues, one for each bank. The banks work at the same time.",
                "The longest queue decides. A word that several lanes want joins its queue once.",
                "Take the largest count in `Counter(word % BANKS for word in set(words))`.",
            ),
            why="""
                Every bank serves its own queue in parallel with the others, so the request ends
                when the longest queue does. `set` comes before `%`: equal words are one delivery,
                while different words in one bank are not.
            """,
            mistakes=[
                Mistake("Lanes that want the same word share one turn.", ("set(words)", "words")),
                Mistake(
                    "That is how many banks are busy. The longest queue sets the time.",
                    ("max(queues.values())", "len(queues)"),
                ),
                Mistake(
                    "Neighbouring words are in different banks: the bank is the remainder.",
                    ("word % BANKS", "word // BANKS"),
                ),
            ],
        ),
        Exercise(
            "conflicts_by_hand",
            kind="predict",
            title="Price five strides",
            statement="""
                Each layout maps the 32 lanes of a warp to 4-byte words of shared memory. How many
                turns does the request take? With no conflict it takes 1.
            """,
            answer=f"{ANSWERS}:conflicts_by_hand",
            hints=(
                "List the banks of the first few lanes, until bank 0 comes round again.",
                "If the lanes use only b different banks, 32 / b of them queue at each.",
                "Stride 24 visits banks 0, 24, 16, 8, 0, ... And look twice at stride 0.",
            ),
            why="""
                A stride d visits 32 / gcd(d, 32) banks, so it takes gcd(d, 32) turns: any odd
                stride is free of conflicts, however long. Stride 0 is the exception, since all the
                lanes want the same word and get it at once.
            """,
            mistakes=[
                Mistake("Lanes that want the same word share one turn.", value={"32:0": 32}),
                Mistake(
                    "A longer stride is not always worse. Which banks does stride 3 visit?",
                    value={"32:3": 3},
                ),
                Mistake("There are only 32 lanes to stand in a queue.", value={"32:64": 64}),
            ],
        ),
        Exercise(
            "padded_tile",
            kind="budget",
            title="Pad no more than you must",
            statement="""
                Return a (row, column) layout for 32 rows of `columns` floats, in which a warp can
                read any column, or any row, with no bank conflict. The code below does, but it can
                more than double the memory.

                Budget: at most one spare word a row, and none at all where the unpadded tile has no
                conflict.
            """,
            answer=f"{ANSWERS}:padded_tile",
            start=WIDE_PADDING,
            cases=lambda: [(columns,) for columns in (4, 5, 8, 12, 17, 31, 32, 33, 48, 64)],
            same=None,
            law=has_no_conflict,
            budget=Budget("words", lambda n: 32 * (n | 1), lambda tile, _: max(offsets(tile)) + 1),
            picture=f"{PICTURES}:your_banks",
            hints=(
                "Reading a column is a request whose stride is the pitch.",
                "Which strides had no conflict in the last exercise? Find the smallest such pitch "
                "that still holds a row.",
                "Keep `columns` if it is odd; otherwise add 1.",
            ),
            why="""
                An odd pitch shares no factor with 32, so 32 rows start in 32 different banks. Rows
                keep their stride of 1. Adding 1 out of habit would spoil a tile of 31 columns.
            """,
            mistakes=[
                WIDE_PADDING,
                Mistake(
                    "Adding 1 to an odd width makes the pitch even, which causes conflicts.",
                    ("columns if columns % 2 == 1 else columns + 1", "columns + 1"),
                ),
                Mistake(
                    "Every even pitch has conflicts, not only the multiples of 32.",
                    ("columns % 2 == 1", "columns % 32 != 0"),
                ),
            ],
        ),
        Exercise(
            "xor_bits",
            title="Write a swizzle",
            statement="""
                Return what `Swizzle(bits, base, shift)(offset)` returns. Bit 0 is the lowest, and
                `shift` is at least `bits`. Every bit outside the flipped group stays as it is.
            """,
            answer=f"{ANSWERS}:xor_bits",
            forbids=["course_lib.layout:Swizzle"],
            cases=growing(bits_case),
            hints=(
                "`(1 << bits) - 1` is a number made of `bits` ones.",
                "Shift the offset down, so that the upper group lines up with the lower one. Clear "
                "all the other bits with `&`. Then XOR.",
                "`mask = ((1 << bits) - 1) << base`; return `offset ^ ((offset >> shift) & mask)`.",
            ),
            why="""
                The mask covers the bits to flip, and the shift brings the controlling bits down to
                them. Those controlling bits are not changed, so a second call flips the same bits
                back. A function that undoes itself cannot send two offsets to one place.
            """,
            mistakes=[
                Mistake("The lowest `base` bits must be left alone.", (" << base", "")),
                Mistake("`|` can set a bit, but never clear one.", ("offset ^ (", "offset | (")),
                Mistake("Without a mask, every bit is flipped by one above it.", (" & mask)", ")")),
            ],
        ),
        Exercise(
            "swizzled_column",
            kind="bug",
            title="Mend a slice of a swizzled tile",
            statement="""
                A tile was stored with element (row, column) at `swizzle(tile(row, column))`. This
                function finds a column in it by slicing: a start, plus a layout for the rows. It
                is right for column 0, and wrong for most others. Mend it.
            """,
            answer=f"{ANSWERS}:swizzled_column",
            cases=growing(column_case),
            same=same_numbers,
            picture="course_lib.teaching.figures:side_by_side",
            hints=(
                "Work out row 1 of column 1 by hand, for the tile in the docstring.",
                "Is `swizzle(a + b)` the same as `a + swizzle(b)`?",
                "Add `start` inside the call to `swizzle`.",
            ),
            why="""
                Slicing relies on offsets that add up, and after an XOR they no longer do: 5 ^ 1 is
                4, but 5 + 1 is 6. So all the adding must come first. For the same reason a slice of
                a `SwizzledLayout` keeps its start inside, and reports an offset of 0.
            """,
            mistakes=[
                Mistake(
                    "The start is added after the swizzle, but XOR and addition do not commute.",
                    ("swizzle(start + rows(row))", "start + swizzle(rows(row))"),
                ),
                Mistake(
                    "Those are the offsets before the swizzle. The elements have moved since.",
                    ("swizzle(start + rows(row))", "start + rows(row)"),
                ),
            ],
        ),
        Exercise(
            "choose_swizzle",
            kind="budget",
            title="Choose the swizzle for vectors",
            statement="""
                A row-major tile has 32 rows of `columns` elements, with no padding. `columns` is a
                power of two, and a row is at least 128 bytes. Lane i reads row i, one 16-byte
                vector a request. Return a `Swizzle` of element offsets that keeps every vector
                whole. For a power of two n, `n.bit_length() - 1` is its base-2 logarithm.

                Budget: no bank conflicts.
            """,
            answer=f"{ANSWERS}:choose_swizzle",
            cases=lambda: [(32, 4), (64, 4), (64, 2), (16, 8), (256, 2), (128, 1)],
            same=None,
            law=keeps_vectors_whole,
            budget=Budget("bank conflicts", 0, vector_conflicts),
            picture=f"{PICTURES}:your_swizzle",
            hints=(
                "Split an offset's bits into three: the place in a vector, the vector in the row, "
                "and the row.",
                "`base` must skip the place in a vector. 8 lanes share a turn, so 3 bits must be "
                "flipped. `shift` leads from there to the lowest bit of the row.",
                "`base` is log2 of `16 // element_bytes`, and `shift` is log2 of `columns`, less "
                "`base`.",
            ),
            why="""
                The banks hold eight vectors side by side, and the three bits above `base` say which
                of those eight places a vector takes. The eight lanes that are served together have
                different low three bits in their row numbers, so XOR sends each to another place.
            """,
            mistakes=[
                Mistake(
                    "With base 0 the swizzle reorders the elements inside a vector.",
                    ("Swizzle(3, base, row_bit - base)", "Swizzle(3, 0, row_bit)"),
                ),
                Mistake(
                    "A shift of 3 reaches the row's bits only if a row is exactly 128 bytes.",
                    ("row_bit - base)", "3)"),
                ),
                Mistake(
                    "Two bits give four places, but eight lanes are served together.",
                    ("Swizzle(3,", "Swizzle(2,"),
                ),
            ],
        ),
    ],
)
