"""The exercises of lesson 06."""

from course_lib.lessons.l06_pointer_plus_layout.cases import (
    NUMPY_VIEWS,
    allocation,
    drive_pointer,
    flipped,
    flips,
    pointer_trials,
    subscript,
    subscripts,
    wrapped,
)
from course_lib.lessons.shared.tensor_cases import flat_layouts
from course_lib.teaching.catalog import Budget, Exercise, Lesson, Mistake

ANSWERS = "course_lib.examples.pointers"


COPYING_FLIP = Mistake(
    "Every element is read and copied. A flip needs only a new starting point and a new stride.",
    code='''
    def flip(tensor: Tensor, mode: int) -> Tensor:
        """`tensor`, whose layout is flat, with one mode running backwards."""
        result = make_tensor(tensor.shape)
        for coord in coordinates(tensor.shape):
            mirrored = list(coord)
            mirrored[mode] = tensor.shape[mode] - 1 - coord[mode]
            result[tuple(mirrored)] = tensor[coord]
        return result
    ''',
)
BYTE_STRIDES = ("step // values.itemsize for step in", "step for step in")
BARE_ADDRESS = ("Ptr(values)", "Ptr(values.ctypes.data, np.ctypeslib.as_ctypes_type(values.dtype))")

EXERCISES = [
    Exercise(
        "pointer_arithmetic",
        kind="predict",
        title="Step a pointer by hand",
        statement="""
            Replace each `...` with a number, given:

                floats, doubles = Array(8, ctypes.c_float), Array(8, ctypes.c_double)
                p = Ptr(array.array("h", [10, 20, 30, 40, 50, 60, 70, 80])) + 5

            A c_float takes 4 bytes and a c_double 8.
        """,
        answer=f"{ANSWERS}:pointer_facts",
        hints=(
            "Write the eight numbers in a row, and mark the one that `p` points at.",
            "`+` and `[]` count elements; `.address` counts bytes. `p[i]` is `(p + i)[0]`.",
            "`p[0]` is 60, so `p[-1]` is 50: a negative offset steps back, it does not wrap.",
        ),
        why="""
            Three elements are 12 bytes of floats or 24 of doubles. `p` points at 60, the sixth
            element, so two steps back is 40 and two steps on is 80, the last one.
        """,
        mistakes=[
            Mistake(
                "An address counts bytes, and `+ 3` moves by three whole elements.",
                value={
                    "(floats + 3).address - floats.address": 3,
                    "(doubles + 3).address - doubles.address": 3,
                },
            ),
            Mistake("A pointer is no list: -2 means two steps back.", value={"p[-2]": 70}),
            Mistake(
                "Offsets count from where `p` points, not from the start of the array.",
                value={"the largest i for which p[i] can be read": 7},
            ),
        ],
    ),
    Exercise(
        "byte_pointer",
        title="Build a pointer",
        statement="""
            Finish a pointer whose memory is a bytearray. `p + n` is a new pointer n elements
            further on. `p.locate(n)` is the address of element n, and raises IndexError unless
            every byte of that element lies in the memory. Reading and writing are done for you.
        """,
        answer=f"{ANSWERS}:BytePointer",
        writes=["BytePointer.__add__", "BytePointer.locate"],
        cases=pointer_trials,
        observe=drive_pointer,
        describe=lambda code, nbytes, step, offset: (
            f"p = BytePointer(bytearray({nbytes}), {code!r}); q = p + {step}; offset = {offset}"
        ),
        hints=(
            "Offsets count elements, and addresses count bytes. `self.itemsize` converts.",
            "An element occupies the bytes from its address up to `address + self.itemsize`.",
            "`address = self.address + offset * self.itemsize`; refuse it if it is negative, or "
            "if `address + self.itemsize > len(self.memory)`.",
        ),
        why="""
            Scaling by the element size is all that the type adds to an address. Making a pointer
            touches no memory, so only `locate` checks, and it checks both ends: Python would take
            a negative address to mean "from the end" and read the wrong bytes without complaint.
        """,
        mistakes=[
            Mistake(
                "The pointer moves by bytes, not elements.", ("offset * self.itemsize", "offset")
            ),
            Mistake("An address below 0 is outside the memory too.", ("address < 0 or ", "")),
            Mistake(
                "The element's first byte is inside, but its last is not.",
                ("address + self.itemsize > len", "address >= len"),
            ),
            Mistake(
                "An element that ends exactly at the end of the memory is inside it.",
                ("self.itemsize > len", "self.itemsize >= len"),
            ),
        ],
    ),
    Exercise(
        "flat_tensor",
        title="Build a tensor",
        statement="""
            Write the subscript of a tensor with a flat shape and stride. `coord` has one entry for
            each mode. If all are integers, return that element. If some are `None`, return a
            FlatTensor that keeps just those modes, over the same storage.
        """,
        answer=f"{ANSWERS}:FlatTensor",
        writes=["FlatTensor.__getitem__"],
        forbids=["course_lib.tensor:Tensor", "course_lib.layout:slice_and_offset"],
        cases=subscripts,
        extra_cases=[
            ((3, 2, 4), (8, -3, 2), (0, None, 3)),
            ((3, 2, 4), (1, 7, 2), (None, 1, None)),
        ],
        observe=subscript,
        hints=(
            "The integers in `coord` decide where the result starts; the `None`s decide its shape.",
            "Add up `c * d` over the fixed modes. Then read at that offset, or move the pointer "
            "by it.",
            "`kept = [mode for mode, c in enumerate(coord) if c is None]`; the view is "
            "`FlatTensor(self.pointer + offset, ...)` with the sizes and strides of `kept`.",
        ),
        why="""
            An offset is a sum with one term for each mode. The fixed modes' terms are the same for
            every element of the slice, so they are added once, to the pointer. The other terms
            stay in the layout. Reading one element is the case in which no term is left.
        """,
        mistakes=[
            Mistake(
                "The slice has the right layout, but its pointer has not moved.",
                ("FlatTensor(self.pointer + offset", "FlatTensor(self.pointer"),
            ),
            Mistake(
                "Index 0 is treated like `None`. Test with `is None`.",
                ("if c is None]", "if not c]"),
            ),
            Mistake(
                "A kept mode keeps its own stride.",
                ("tuple(self.stride[mode] for mode in kept)", "self.stride[: len(kept)]"),
            ),
        ],
    ),
    Exercise(
        "allocate",
        title="Allocate for any strides",
        statement="""
            Return a tensor with the layout `Layout(shape, stride)`, over a new `Array` that is
            just long enough for all of its offsets. The shape is flat and has no 0 in it. Strides
            may be anything, also 0 or negative. `Array(n)` is a pointer to n new doubles.
        """,
        answer=f"{ANSWERS}:allocate",
        forbids=["course_lib.tensor:make_tensor", "course_lib.layout:offset_range"],
        cases=lambda: flat_layouts(range(-6, 10)),
        extra_cases=[((2, 3, 2), (-7, 2, -1))],
        observe=allocation,
        hints=(
            "Find the lowest offset and the highest. Offset 0 need not be the lowest.",
            "Each mode adds between 0 and `(extent - 1) * step`. The negative ones of those make "
            "the lowest offset, and the positive ones the highest.",
            "`storage = Array(highest - lowest + 1)`, and the tensor's pointer is `storage - "
            "lowest`.",
        ),
        why="""
            The modes move independently, so the lowest offset takes each mode's lowest term, and
            likewise the highest. The storage runs from one to the other, gaps included. The pointer
            must sit `-lowest` elements in, so that the lowest offset lands on element 0.
        """,
        mistakes=[
            Mistake(
                "Offsets below 0 fall before the storage. Start the pointer further in.",
                ("storage - lowest", "storage"),
            ),
            Mistake("Both ends are used, so add 1.", ("highest - lowest + 1", "highest - lowest")),
            Mistake(
                "The offsets below 0 need room too.",
                ("Array(highest - lowest + 1)", "Array(highest + 1)"),
            ),
        ],
    ),
    Exercise(
        "flip",
        kind="budget",
        title="Mirror an image for free",
        statement="""
            Return a tensor of the same shape in which mode `mode` runs backwards. The code below
            is right, but copies every element.

            Budget: no reads at all. Return a view, and leave `tensor` as it is.
        """,
        answer=f"{ANSWERS}:flip",
        imports=["from course_lib.tensor import coordinates, make_tensor"],
        start=COPYING_FLIP,
        cases=flips,
        extra_cases=[((3, 4, 2), (8, 2, -1), 1)],
        observe=flipped,
        same=lambda expected, actual: expected["elements"] == actual["elements"],
        budget=Budget("reads", 0, lambda run, *_: run["reads"]),
        hints=(
            "Which element should the flipped tensor's coordinate 0 be? Which way is a step?",
            "Move the accessor to the mode's last element, and negate that mode's stride.",
            "The accessor is `tensor.accessor + (shape[mode] - 1) * stride[mode]`, with the stride "
            "as it was before you negate it.",
        ),
        why="""
            Index i of the flipped mode is index n - 1 - i of the old one, at offset
            (n - 1) * d + i * -d. The first term is a constant, which goes into the pointer. The
            second is a mode of stride -d.
        """,
        mistakes=[
            COPYING_FLIP,
            Mistake(
                "The stride is negated, but the view still starts at the first element.",
                ("tensor.accessor + last", "tensor.accessor"),
            ),
            Mistake(
                "The view starts one step past the last element.",
                ("(shape[mode] - 1)", "shape[mode]"),
            ),
        ],
    ),
    Exercise(
        "from_numpy",
        kind="bug",
        title="Borrow a NumPy array safely",
        statement="""
            This should wrap any NumPy array or view with no copy, so that the tensor has the same
            elements and stays valid for as long as it exists. It has two bugs. Mend both.
        """,
        answer=f"{ANSWERS}:from_numpy",
        imports=["import numpy as np"],
        start=Mistake("Both bugs.", BYTE_STRIDES, BARE_ADDRESS),
        cases=lambda: [(v, dtype) for dtype in ("int16", "uint8", "float64") for v in NUMPY_VIEWS],
        observe=wrapped,
        describe=lambda view, dtype: f"{view}, where x is a 3 x 5 array of {dtype}",
        hints=(
            "Print `np.zeros((3, 5)).strides`. Then think back to the lesson's first cell.",
            "NumPy's strides count bytes. And an address alone keeps nothing alive.",
            "Divide each stride by `values.itemsize`, and make the pointer with `Ptr(values)`.",
        ),
        why="""
            A layout counts elements where NumPy counts bytes, so each stride is divided by the
            element size. Giving `Ptr` the array itself, not its address, makes the array the
            pointer's owner: it cannot be freed while the tensor lives, and its extent is known.
        """,
        mistakes=[
            Mistake("NumPy's strides count bytes; a layout's count elements.", BYTE_STRIDES),
            Mistake("A bare address does not keep the array alive.", BARE_ADDRESS),
            Mistake("That points into a copy.", ("Ptr(values)", "Ptr(values.copy())")),
        ],
    ),
]

LESSON = Lesson(
    "06_pointer_plus_layout",
    "Pointer plus layout",
    EXERCISES,
    opens="Part 2: tensors and accessors",
)
