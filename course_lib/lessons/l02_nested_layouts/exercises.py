"""The exercises of lesson 02."""

from course_lib.lessons.l02_nested_layouts.cases import (
    coordinate_case,
    flat_index_case,
    nested_index_case,
    slice_case,
    tiling_case,
)
from course_lib.lessons.shared.layout_cases import (
    PICTURES,
    growing,
    same_numbers,
    same_table,
)
from course_lib.teaching.catalog import Exercise, Lesson, Mistake

ANSWERS = "course_lib.examples.nested_layouts"
CONVERSIONS = [f"course_lib.layout:{name}" for name in ("idx2crd", "crd2idx", "coordinates")]


LESSON = Lesson(
    "02_nested_layouts",
    "Nested layouts",
    [
        Exercise(
            "split_index",
            title="Split an index into a coordinate",
            statement="""
                Return the coordinate that has this 1-D index, as a tuple with one entry for each
                size. The first mode counts fastest. The last mode takes whatever is left, even if
                that is more than its size.
            """,
            answer=f"{ANSWERS}:split_index",
            forbids=CONVERSIONS,
            cases=growing(flat_index_case),
            extra_cases=[(100, (3, 2, 4)), (5, (1, 4, 1))],
            same=same_numbers,
            hints=(
                "It is like turning seconds into (seconds, minutes, hours), with sizes 60, 60, 24.",
                "`index % size` is this mode's position, and `index // size` is left for the rest.",
                "For each size but the last: `index, digit = divmod(index, size)`. What remains of "
                "`index` is the last entry.",
            ),
            why="""
                The first mode goes round once every `sizes[0]` steps, so the remainder is its
                position, and the quotient is an index into the other modes. The last mode has no
                next mode to carry into, so it is never reduced.
            """,
            mistakes=[
                Mistake(
                    "The last mode wraps round. It should take all that is left.",
                    ("(*coord, index)", "(*coord, index % sizes[-1])"),
                ),
                Mistake(
                    "That counts with the last mode fastest, as PyTorch does, not the first.",
                    ("sizes[:-1]", "sizes[:0:-1]"),
                    ("(*coord, index)", "(index, *coord[::-1])"),
                ),
            ],
        ),
        Exercise(
            "nested_coordinate",
            title="Write idx2crd",
            statement="""
                Return the coordinate that has this 1-D index, nested exactly like `shape`. A shape
                is an int, or a tuple of shapes, to any depth. `split_index` and `size` are imported
                for you; `size` multiplies all the numbers in a shape.
            """,
            answer=f"{ANSWERS}:nested_coordinate",
            forbids=CONVERSIONS,
            cases=growing(nested_index_case),
            extra_cases=[(3, 7), (41, (((2, 3), 2), (5,)))],
            same=same_numbers,
            hints=(
                "If `shape` is an int, there is nothing to split.",
                "Split the index among the top-level modes by their sizes. Each part is then an "
                "index into one mode: the same problem, but smaller.",
                "`parts = split_index(index, tuple(size(mode) for mode in shape))`; then call "
                "`nested_coordinate(part, mode)` for each pair.",
            ),
            why="""
                Seen from outside, a nested mode is just a mode of `size(mode)` positions. Only once
                it has been given its position does its inner shape matter, and there the same rule
                applies again.
            """,
            mistakes=[
                Mistake(
                    "Each top-level mode has its index, but the nested ones must be split further.",
                    ("nested_coordinate(part, mode) for", "part for"),
                ),
                Mistake(
                    "The recursion has to stop: when `shape` is an int, there is nothing to split.",
                    ("if isinstance(shape, int):", "if False:"),
                ),
                Mistake(
                    "Each mode must get its own part of the index, not the whole of it.",
                    (
                        "nested_coordinate(part, mode)",
                        "nested_coordinate(index % size(mode), mode)",
                    ),
                ),
            ],
        ),
        Exercise(
            "index_of",
            kind="bug",
            title="Mend crd2idx",
            statement="""
                `index_of` should undo `nested_coordinate`. It is right for every matrix, and for
                the example in its docstring, but not for all shapes. Find out which, and mend it.
            """,
            answer=f"{ANSWERS}:index_of",
            forbids=CONVERSIONS,
            cases=growing(coordinate_case),
            hints=(
                '`check("index_of", run=True)` fails on a shape. How is it unlike a matrix?',
                "In shape (3, 2, 4), how far does one step in the third mode move the index?",
                "`step` must be the product of all the sizes so far: use `*=`.",
            ),
            why="""
                A mode takes one step only when all the modes to its left have gone round, so its
                step is the product of their sizes. With two modes that product has one factor,
                which is why tests on matrices alone never see the bug.
            """,
            mistakes=[
                Mistake(
                    "A mode's step counts only the mode just before it, not all the earlier ones.",
                    ("step *= size(mode)", "step = size(mode)"),
                ),
                Mistake("Sizes multiply; they do not add.", ("step *= size", "step += size")),
            ],
        ),
        Exercise(
            "one_element_three_ways",
            kind="predict",
            title="Evaluate a nested layout",
            statement="""
                `L` is `Layout(((2, 3), 4), ((1, 8), 2))`. Replace each `...` with what the call
                returns: an offset for the first three, and a nested tuple for the last.
            """,
            answer=f"{ANSWERS}:one_element_three_ways",
            hints=(
                "Turn each coordinate into its fully nested form first. Then multiply and add.",
                "Mode 0 has shape (2, 3), so position 4 in it is (4 % 2, 4 // 2).",
                "Index 9 is (9 % 6, 9 // 6) = (3, 1), and position 3 of (2, 3) is (1, 1).",
            ),
            why="""
                ((1, 2), 3) gives 1 + 16 + 6. (4, 1) is ((0, 2), 1), which gives 16 + 2. Index 9 is
                (3, 1), or fully nested ((1, 1), 1), which gives 1 + 8 + 2.
            """,
            mistakes=[
                Mistake("9 is the index. Its offset comes from the strides.", value={"L(9)": 9}),
                Mistake(
                    "Inside a nested mode, too, the first part counts fastest.",
                    value={"L(4, 1)": 11},
                ),
                Mistake(
                    "Mode 0 is nested, so its position is split once more.",
                    value={"idx2crd(9, L.shape)": (3, 1)},
                ),
            ],
        ),
        Exercise(
            "tiled_storage",
            title="Describe a matrix stored in tiles",
            statement="""
                A rows x columns matrix is stored as tiles of height x width, which fit it exactly.
                A tile's elements are together, in row-major order, and the tiles follow each other
                in row-major order too. Return the layout for which `layout(row, column)` is that
                element's offset.
            """,
            answer=f"{ANSWERS}:tiled_storage",
            cases=growing(tiling_case),
            extra_cases=[(3, 8, 3, 2), (6, 5, 1, 5)],
            same=same_table,
            picture=f"{PICTURES}:layouts_compared",
            hints=(
                "The lesson's first layout is the case (4, 6, 2, 3). Explain its numbers.",
                "The shape is ((height, tiles down), (width, tiles across)). For each of the four, "
                "ask how far one step moves in memory.",
                "Down inside a tile: `width`. Down one tile: `height * columns`. Right inside a "
                "tile: 1. Right one tile: `height * width`.",
            ),
            why="""
                A row number is (row in the tile, which tile down), with the first part fastest, and
                likewise a column number. Each of the four parts moves by a fixed distance, so each
                is one leaf. Moving down a tile skips a whole band of `height` rows.
            """,
            mistakes=[
                Mistake(
                    "The tiles are in column-major order. The next tile in memory is to the right.",
                    (
                        "(width, height * columns), (1, height * width)",
                        "(width, height * width), (1, rows * width)",
                    ),
                ),
                Mistake(
                    "A mode's first part counts fastest, so the place in a tile must come first.",
                    ("(height, rows // height)", "(rows // height, height)"),
                    ("(width, columns // width)", "(columns // width, width)"),
                    ("(width, height * columns)", "(height * columns, width)"),
                    ("(1, height * width)", "(height * width, 1)"),
                ),
                Mistake(
                    "The elements inside a tile are in column-major order.",
                    ("(width, height * columns), (1,", "(1, height * columns), (height,"),
                ),
                Mistake(
                    "Moving down one tile skips a whole band of tiles: `height` full rows.",
                    ("height * columns", "columns"),
                ),
            ],
        ),
        Exercise(
            "keep_modes",
            title="Slice a nested layout",
            statement="""
                Each part of `coord` is `None`, an int, or a tuple of such parts. Return the offset
                at which the slice starts, and a list with one `Layout` for each `None`: the mode
                that it keeps. An int or a `None` may stand for a whole nested mode.
            """,
            answer=f"{ANSWERS}:keep_modes",
            forbids=["course_lib.layout:slice_", "course_lib.layout:slice_and_offset"],
            cases=growing(slice_case),
            same=same_numbers,
            hints=(
                "There are three cases: `None`, an int and a tuple. The last one recurses.",
                "`None` adds nothing to the start and keeps its mode. An int keeps nothing, and "
                "adds `Layout(shape, stride)(coord)`.",
                "For a tuple, go through `zip(coord, shape, stride)`, add up the starts, and join "
                "the lists.",
            ),
            why="""
                An offset is a sum over the modes. The terms of the fixed modes are known now, and
                add up to the start. The terms of the kept modes are still to come, and are exactly
                what a layout made of those modes computes.
            """,
            mistakes=[
                Mistake(
                    "Only the last part's offset is kept. Every fixed part adds to the start.",
                    ("start += offset", "start = offset"),
                ),
                Mistake(
                    "Position 0 is a fixed position, but `not coord` takes it for `None`.",
                    ("if coord is None:", "if not coord:"),
                ),
                Mistake(
                    "An int may stand for a nested mode, whose stride is a tuple.",
                    ("Layout(shape, stride)(coord), []", "coord * stride, []"),
                ),
            ],
        ),
        Exercise(
            "z_order",
            title="Tiles all the way down",
            statement="""
                In Z-order a square is stored as its four quarters: top left, top right, bottom
                left, bottom right. Each quarter is stored in the same way, down to single elements.
                Return the (row, column) layout for a square of side `2**levels`, with `levels` at
                least 1.
            """,
            answer=f"{ANSWERS}:z_order",
            cases=lambda: [(levels,) for levels in range(1, 7)],
            same=same_table,
            picture=f"{PICTURES}:layouts_compared",
            hints=(
                "Read the first row of the lesson's picture: 0, 1, 4, 5, 16, 17, 20, 21.",
                "Give both modes the shape (2, 2, ..., 2). Leaf k chooses a half among squares of "
                "side `2**k`. How many elements does such a square hold?",
                "The strides across are 1, 4, 16, ..., and those down are twice as much.",
            ),
            why="""
                Leaf k of the column is bit k of the column number. Setting it moves right by one
                square of 4**k elements. Setting the same bit of the row moves past two such
                squares. So the offset interleaves the bits of the row and the column.
            """,
            mistakes=[
                Mistake(
                    "That goes down before it goes right.", ("(down, across))", "(across, down))")
                ),
                Mistake(
                    "Each level has squares of twice the side, and so of four times the size.",
                    ("4**level", "2**level"),
                ),
            ],
        ),
    ],
)
