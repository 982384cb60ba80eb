"""The exercises of lesson 09."""

from course_lib.examples.kernel_arguments import plan_launches
from course_lib.lessons.l09_kernel_arguments.cases import (
    batches,
    descriptors,
    field_lists,
    index_paths,
    is_a_valid_plan,
    neighbours,
    packed,
    walk,
)
from course_lib.teaching.catalog import Budget, Exercise, Lesson, Mistake

ANSWERS = "course_lib.examples.kernel_arguments"


NEAR_THE_LIMIT = [
    ((3, 4), (4, 1)),
    ((2**31 - 1,), (1,)),
    ((2**31,), (1,)),
    ((3,), (2**30,)),
    ((2,), (2**30,)),
    ((2,), (2**31 - 1,)),
    ((2, 2), (2**31 - 1, 1)),
    ((2, 2), (2**30, 2**30 - 1)),
    ((2, 2), (2**30, 2**30)),
    ((2**16, 2**15), (0, 1)),
    ((2**16 - 1, 2**15), (0, 1)),
    ((20_000, 50), (128_256, 1)),
    ((16_000, 50), (128_256, 1)),
    ((1, 5), (2**31, 1)),
]


ALWAYS_WIDE = Mistake(
    "64-bit descriptors are larger, so fewer fit. Use 32 bits wherever a whole launch allows it.",
    code='''
    def plan_launches(windows: Sequence[Window], limit: int) -> list[tuple[int, list[int]]]:
        """Launches that cover `windows`, each as (bytes of an index, positions in `windows`)."""
        waiting, launches = list(range(len(windows))), []
        while waiting:
            sizes, strides = windows[waiting[0]]
            index_bytes = 8
            room = limit // descriptor_size(len(sizes), index_bytes)
            launches.append((index_bytes, waiting[:room]))
            waiting = waiting[room:]
        return launches
    ''',
)

EXERCISES = [
    Exercise(
        "struct_size",
        title="Lay out a struct as C does",
        statement="""
            Each field is given as (width, count): an array of `count` numbers of `width` bytes.
            Fields go in order, and each starts at a multiple of its width. The whole is rounded up
            to a multiple of the largest width. Return its size in bytes.
        """,
        answer=f"{ANSWERS}:struct_size",
        forbids=["ctypes:sizeof", "struct:calcsize"],
        cases=field_lists,
        extra_cases=[([(1, 1), (8, 1), (1, 1)],), ([(8, 1), (4, 25), (4, 25), (4, 1)],)],
        hints=(
            "Keep a running `end`: the first byte that no field has taken yet.",
            "Round `end` up before each field, and once more after the last.",
            "`-end % width` is the padding that brings `end` to a multiple of `width`.",
        ),
        why="""
            Padding before a field puts it at an address that its width divides. Padding at the end
            keeps that true for the next struct in an array, which starts where this one stops.
        """,
        mistakes=[
            Mistake("The padding at the end is missing.", ("end + -end % widest", "end")),
            Mistake("The padding between fields is missing.", ("end += -end % width", "end += 0")),
            Mistake(
                "An array is aligned like one of its elements, not to its whole size.",
                ("-end % width ", "-end % (width * count) "),
            ),
        ],
    ),
    Exercise(
        "how_many_fit",
        kind="predict",
        title="Count what fits in a launch",
        statement="""
            A compact descriptor holds an 8-byte pointer, and a size and a stride for each
            dimension, in 32 or 64 bits. A launch holds 4,096 bytes. Replace each `...` with a
            number.
        """,
        answer=f"{ANSWERS}:capacity_facts",
        hints=(
            "At rank 4 with 32-bit indices it is 8 + 4 * 4 + 4 * 4 = 40 bytes.",
            "In general, 8 + 2 * rank * (bytes of an index). That never needs padding.",
            "At rank 3 the two sizes are 32 and 56 bytes. Divide, and round down.",
        ),
        why="""
            Sizes and strides come in pairs, so 8 + 2 * rank * 4 is always a multiple of 8 and there
            is no padding. Doubling the index does not double the size, since the pointer stays.
        """,
        mistakes=[
            Mistake(
                "The pointer takes 8 bytes whatever the index width.",
                value={"bytes at rank 4, 64-bit": 80, "how many fit at rank 3, 64-bit": 64},
            ),
            Mistake(
                "Round down: part of a descriptor is no use.",
                value={"how many fit at rank 3, 64-bit": 74},
            ),
        ],
    ),
    Exercise(
        "pack_descriptor",
        title="Write a descriptor's bytes",
        statement="""
            Return the bytes of a compact descriptor: the address in 8 bytes, then all the sizes,
            then all the strides, each in `index_bytes` bytes (4 or 8). Every number is
            little-endian, which means lowest byte first.
        """,
        answer=f"{ANSWERS}:pack_descriptor",
        cases=descriptors,
        extra_cases=[(2**46 + 16, (2**33, 3), (3, 2**35), 8)],
        observe=packed,
        hints=(
            "`struct.pack(format, *numbers)` does it, and so does `int.to_bytes`.",
            'In a format, "<" means little-endian, "Q" an address, "i" 4 bytes and "q" 8.',
            '`struct.pack("<Q" + index * (2 * len(sizes)), address, *sizes, *strides)`.',
        ),
        why="""
            The bytes hold no names, no rank and no types. The kernel finds strides[1] only because
            it was compiled for the same order and the same widths as the host packed.
        """,
        mistakes=[
            Mistake(
                "Sizes and strides alternate. The struct has two arrays, one after the other.",
                ("*sizes, *strides)", "*(x for pair in zip(sizes, strides) for x in pair))"),
            ),
            Mistake("The bytes of each number are in reverse order.", ('"<Q"', '">Q"')),
            Mistake("Every index takes 8 bytes, whatever was asked.", ('"i" if', '"q" if')),
        ],
    ),
    Exercise(
        "drop_a_rank",
        title="Index one dimension at a time",
        statement="""
            Write `a[index]`. At rank 1 it is the element. At a higher rank it is a TensorAccessor
            for the remaining dimensions, so that `a[i][j][k]` works. `self.offset(index)` checks
            the index, and gives its distance from `self.data`.
        """,
        answer="course_lib.tensor.ranked:TensorAccessor",
        writes=["TensorAccessor.__getitem__"],
        cases=index_paths,
        extra_cases=[((2, 3, 4), (1, 8, 2), (1, 2, 3)), ((2, 3), (3, 1), (2, 0))],
        observe=walk,
        hints=(
            "It is lesson 06's slice, with the first mode fixed and all the others kept.",
            "Move the pointer by the offset, and drop the first size and the first stride.",
            "`moved = self.data + self.offset(index)`; return `moved[0]` at rank 1, and otherwise "
            "`TensorAccessor(moved, self.sizes[1:], self.strides[1:])`.",
        ),
        why="""
            Each subscript adds one term of the offset to the pointer, and forgets that dimension.
            In a kernel the rank is known when it is compiled, so the accessors vanish and only the
            multiplications and additions remain.
        """,
        mistakes=[
            Mistake(
                "The pointer has not moved.", ("TensorAccessor(moved,", "TensorAccessor(self.data,")
            ),
            Mistake(
                "The last stride is dropped, not the first.",
                ("self.strides[1:]", "self.strides[:-1]"),
            ),
            Mistake(
                "An index outside its dimension is accepted.",
                ("self.data + self.offset(index)", "self.data + index * self.strides[0]"),
            ),
        ],
    ),
    Exercise(
        "fits_int32",
        kind="bug",
        title="Mend the choice of a 32-bit index",
        statement="""
            A 32-bit index is safe if it can hold every size, every stride, the number of elements
            and the last offset. This version passes 50 columns of a matrix of 20,000 x 128,256
            logits, and the kernel then reads from a negative offset. Mend it. No size here is 0.
        """,
        answer="course_lib.tensor.windows:fits_int32",
        cases=lambda: NEAR_THE_LIMIT,
        hints=(
            "How many elements does that view have? How far apart are its first and its last?",
            "`last` is worked out, but never looked at.",
            "Require `last <= INT32_MAX` as well as `count <= INT32_MAX`.",
        ),
        why="""
            A kernel counts elements and also computes offsets, and for a view neither number bounds
            the other. A slice has few elements far apart; a broadcast has many in one place.
        """,
        mistakes=[
            Mistake("Few elements can still lie far apart.", (" and last <= INT32_MAX", "")),
            Mistake(
                "A broadcast has small offsets, but its elements must still be counted.",
                ("count <= INT32_MAX and ", ""),
            ),
            Mistake("The last index is `size - 1`.", ("(size - 1) * stride", "size * stride")),
        ],
    ),
    Exercise(
        "spans_overlap",
        title="Tell whether two tensors may alias",
        statement="""
            Each tensor is (address, bytes of an element, sizes, strides), with no negative stride.
            Its span runs from its first byte to the last byte of its last element; an empty tensor
            has none. Return whether the two spans share a byte.
        """,
        answer=f"{ANSWERS}:spans_overlap",
        cases=neighbours,
        max_examples=150,
        extra_cases=[
            ((1000, 4, (9,), (1,)), (1008, 1, (2,), (1,))),
            ((1008, 1, (2,), (1,)), (1000, 4, (9,), (1,))),
            ((1000, 4, (9,), (1,)), (1008, 4, (0, 3), (1, 2))),
        ],
        hints=(
            "Turn each tensor into a range of addresses, from `start` up to but not including "
            "`stop`.",
            "Two ranges meet if the later start comes before the earlier stop.",
            "`stop = address + (last_offset(sizes, strides) + 1) * itemsize`; handle `0 in "
            "sizes` first.",
        ),
        why="""
            Every byte of a tensor lies in its span, so tensors whose spans are apart cannot alias.
            The reverse is not so: two columns of a matrix interleave. That errs on the safe side,
            costing speed but never a wrong answer.
        """,
        mistakes=[
            Mistake(
                "Spans that only touch share no byte.", ("max(starts) < min", "max(starts) <= min")
            ),
            Mistake(
                "A span ends after the last element, not at its start.",
                ("(last_offset(sizes, strides) + 1)", "last_offset(sizes, strides)"),
            ),
            Mistake("Offsets count elements, and addresses bytes.", (" * itemsize)", ")")),
            Mistake("An empty tensor has no bytes at all.", ("if 0 in sizes:", "if False:")),
        ],
    ),
    Exercise(
        "plan_launches",
        kind="budget",
        title="Cover a list in the fewest launches",
        statement="""
            `windows` holds (sizes, strides) pairs of one rank. Share them out over launches, in any
            order. All the descriptors of a launch have one index width, 4 or 8 bytes, and take at
            most `limit` bytes together. A window for which `fits_int32` is false needs 8.

            The plan below is valid. Budget: the fewest launches possible.
        """,
        answer=f"{ANSWERS}:plan_launches",
        start=ALWAYS_WIDE,
        cases=batches,
        same=None,
        law=is_a_valid_plan,
        budget=Budget(
            "launches", lambda *case: len(plan_launches(*case)), lambda plan, *_: len(plan)
        ),
        hints=(
            "Some windows need a 64-bit launch. Keep them together, so that they spoil few "
            "launches.",
            "A window that fits 32 bits can also ride in a 64-bit launch that has room to spare.",
            "Put the wide windows first in `waiting`, and choose each launch's width by its first.",
        ),
        why="""
            A 64-bit launch holds fewer descriptors, so use no more of them than the wide windows
            need. Their spare places are free, so narrow windows fill those first, and the rest go
            in full 32-bit launches.
        """,
        mistakes=[
            ALWAYS_WIDE,
            Mistake(
                "A launch takes its width from its first window, but a later one needs 64 bits.",
                ("wide + narrow, []", "narrow + wide, []"),
            ),
            Mistake(
                "The last 64-bit launch has room to spare, which narrow windows could use.",
                (
                    "        launches.append(",
                    "        if index_bytes == 8:\n"
                    "            room = min(room, len(set(waiting) & set(wide)))\n"
                    "        launches.append(",
                ),
            ),
        ],
    ),
]

LESSON = Lesson("09_kernel_arguments", "Tensors as kernel arguments", EXERCISES)
