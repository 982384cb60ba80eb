"""The exercises of lesson 01."""

from course_lib.layout import Layout
from course_lib.lessons.l01_shapes_and_strides.cases import (
    broadcast_case,
    window_case,
    windows_and_storage,
    windows_of,
)
from course_lib.lessons.shared.layout_cases import (
    PICTURES,
    growing,
    same_numbers,
    same_table,
    some_sizes,
    some_strides,
)
from course_lib.teaching.catalog import Budget, Exercise, Lesson, Mistake

ANSWERS = "course_lib.examples.flat_layouts"


COPY_EVERY_WINDOW = Mistake(
    "Each window is copied out, so a sample is stored once for every window that holds it.",
    (
        "    return signal, Layout((count, width), (hop, 1))",
        "    storage = [signal[w * hop + i] for w in range(count) for i in range(width)]\n"
        "    return storage, Layout((count, width), (width, 1))",
    ),
)

LESSON = Lesson(
    "01_shapes_and_strides",
    "Shapes and strides",
    [
        Exercise(
            "offset_of",
            title="Turn a coordinate into an offset",
            statement="""
                Return the offset of the element at `coord`. The two tuples have the same length,
                which may be anything from 1 up.
            """,
            answer=f"{ANSWERS}:offset_of",
            forbids=[f"course_lib.layout:{n}" for n in ("Layout", "inner_product", "crd2idx")],
            cases=growing(lambda rng, n: (some_sizes(rng, n, 0), some_strides(rng, n, -2))),
            hints=(
                "One step in mode 0 moves `stride[0]` elements. How far do `coord[0]` steps move?",
                "The modes do not affect each other, so their distances add up.",
                "Add up `position * step` for `position, step in zip(coord, stride)`.",
            ),
            why="""
                Walk from the first element along one mode at a time. Each leg of the walk moves
                position times stride, and the order of the legs makes no difference.
            """,
            mistakes=[
                Mistake(
                    "Each position goes with the stride in the same place; yours are reversed.",
                    ("zip(coord, stride,", "zip(coord, stride[::-1],"),
                ),
                Mistake(
                    "Only two modes are counted, but there may be more.",
                    ("zip(coord, stride,", "zip(coord[:2], stride[:2],"),
                ),
            ],
        ),
        Exercise(
            "row_major_strides",
            title="Work out PyTorch's strides",
            statement="""
                Return the strides that `torch.empty(shape)` has: the last mode has stride 1, and
                there are no gaps. Do it for any number of modes, without torch.
            """,
            answer=f"{ANSWERS}:row_major_strides",
            forbids=[".stride", ".strides"],
            cases=growing(lambda rng, n: (some_sizes(rng, n),)),
            extra_cases=[((3, 1, 7, 1, 2),)],
            same=same_numbers,
            hints=(
                "In a (2, 3, 4) array, one step in mode 0 skips a whole 3 x 4 matrix.",
                "A mode's stride is the product of all the sizes to its right.",
                "Walk `reversed(shape)` from `step = 1`: record `step`, then multiply it by the "
                "size. Reverse what you recorded.",
            ),
            why="""
                To leave no gap, one step in a mode must skip exactly one whole block of the modes
                that are faster than it. In row-major order those are the modes to its right.
            """,
            mistakes=[
                Mistake(
                    "Those are column-major strides: the first mode is fastest.",
                    ("reversed(shape)", "shape"),
                    ("reversed(strides)", "strides"),
                ),
                Mistake(
                    "A stride skips all the modes to its right, not just the next one.",
                    ("step *= extent", "step = extent"),
                ),
                Mistake("The strides are right, but backwards.", ("reversed(strides)", "strides")),
            ],
        ),
        Exercise(
            "offsets_by_hand",
            kind="predict",
            title="Evaluate four layouts",
            statement="Replace each `...` with the offset that the call returns.",
            answer=f"{ANSWERS}:offsets_by_hand",
            hints=(
                "The shape plays no part in the sum, unless the strides are left out.",
                "With no strides a layout is column-major, so (3, 5) gets the strides (1, 3).",
                "The first is 2 * 5 + 1 * 1. In the last, the row is multiplied by 0.",
            ),
            why="""
                Each is row times first stride, plus column times second stride. The second layout
                has the default strides (1, 3), which are not PyTorch's. The third has rows 8 apart
                although they hold 5 elements, and the last shows the same row three times.
            """,
            mistakes=[
                Mistake(
                    "Unlike PyTorch, a `Layout` with no strides is column-major.",
                    value={"Layout((3, 5))(2, 1)": 11},
                ),
                Mistake(
                    "Rows are as far apart as their stride says, whatever their length.",
                    value={"Layout((3, 5), (8, 1))(2, 4)": 14},
                ),
            ],
        ),
        Exercise(
            "permute_modes",
            title="Transpose in any number of dimensions",
            statement="""
                Write `torch.permute` for layouts: mode i of the result is mode `order[i]` of
                `layout`. The result must show the same elements, so no data has to move.
            """,
            answer=f"{ANSWERS}:permute_modes",
            cases=growing(
                lambda rng, n: (
                    Layout(some_sizes(rng, n), some_strides(rng, n)),
                    tuple(rng.sample(range(n), n)),
                )
            ),
            same=same_table,
            picture=f"{PICTURES}:layouts_compared",
            hints=(
                "What happened to the shape and to the strides when the matrix was transposed?",
                "A mode is a size together with its stride. The two must travel together.",
                "Build `tuple(layout.shape[m] for m in order)`, and the same from `layout.stride`.",
            ),
            why="""
                An offset is a sum with one term for each mode. Listing the modes in another order
                changes which part of the coordinate feeds which term, and nothing else.
            """,
            mistakes=[
                Mistake(
                    "The sizes have moved, but their strides stayed behind.",
                    ("Layout(shape, stride)", "Layout(shape, layout.stride)"),
                ),
                Mistake(
                    "With no strides given, `Layout` makes new ones. Each mode must keep its own.",
                    ("Layout(shape, stride)", "Layout(shape)"),
                ),
                Mistake(
                    "That sends mode i to place `order[i]`. It should fetch mode `order[i]`.",
                    (
                        "    shape = tuple(",
                        "    order = sorted(range(len(order)), key=order.__getitem__)\n"
                        "    shape = tuple(",
                    ),
                ),
            ],
        ),
        Exercise(
            "stretch",
            kind="bug",
            title="Mend a broadcast",
            statement="""
                `stretch` broadcasts as PyTorch does. It lines the layout's modes up with the end of
                `shape`. Missing modes in front, and modes of size 1, repeat the same data; every
                other size already matches.

                It turns a row of 4 into a 3 x 4 matrix correctly. But given a 3 x 1 column, it
                reads elements that the column does not have. Mend it.
            """,
            answer=f"{ANSWERS}:stretch",
            cases=growing(broadcast_case),
            same=same_table,
            picture=f"{PICTURES}:layouts_compared",
            hints=(
                'Run `check("stretch", run=True)`, and compare the two pictures.',
                "While a mode has size 1 its stride is never used, so it may be anything. "
                "What happens to it once the mode grows?",
                "Append `0 if extent == 1 else step`.",
            ),
            why="""
                A mode of size 1 only ever has position 0, so its stride is multiplied by 0 and can
                hold any number. Stretching the mode brings that number into play. Setting it to 0
                makes every new position read what position 0 reads.
            """,
            mistakes=[
                Mistake(
                    "A mode of size 1 keeps its old stride when it is stretched.",
                    ("0 if extent == 1 else step", "step"),
                ),
                Mistake(
                    "It is a size of 1 that may be stretched, not a stride of 1.",
                    ("extent == 1", "step == 1"),
                ),
            ],
        ),
        Exercise(
            "storage_needed",
            title="Measure the span of a layout",
            statement="""
                Write `cosize`: the number of elements from the layout's lowest offset to its
                highest, both included. Strides may be zero or negative, and every size is at least
                1. Some shapes have billions of elements, so do not visit them.
            """,
            answer=f"{ANSWERS}:storage_needed",
            forbids=[f"course_lib.layout:{n}" for n in ("cosize", "coshape", "offset_range")],
            cases=growing(lambda rng, n: (some_sizes(rng, n, 1), some_strides(rng, n, -4))),
            extra_cases=[((3, 4), (0, -2)), ((50_000, 70_000), (70_001, 1))],
            hints=(
                "With positive strides, which coordinate has the highest offset?",
                "A mode of size n takes n - 1 steps. Forwards or backwards, they widen the span.",
                "Add up `(extent - 1) * abs(step)`, and add 1 for the element you start on.",
            ),
            why="""
                The highest offset takes every forward mode to its end, and the lowest takes every
                backward mode to its end. The distance between the two is the sum of all those
                journeys, and counting both ends adds 1.
            """,
            mistakes=[
                Mistake("That is the distance; count both ends.", ("1 + sum", "sum")),
                Mistake("A mode of size n takes only n - 1 steps.", ("(extent - 1)", "extent")),
                Mistake("A negative stride widens the span too.", ("abs(step)", "step")),
            ],
        ),
        Exercise(
            "window_view",
            kind="budget",
            title="Overlapping windows without a copy",
            statement="""
                Speech models look at a signal through windows of `width` samples, each starting
                `hop` samples after the one before. Return a storage and a layout of shape
                (windows, width) that shows them. The code below is right, but it copies.

                Budget: the storage may hold no more samples than the signal.
            """,
            answer=f"{ANSWERS}:window_view",
            start=COPY_EVERY_WINDOW,
            cases=growing(window_case),
            observe=windows_and_storage,
            reference=windows_of,
            same=lambda expected, actual: expected["windows"] == actual["windows"],
            budget=Budget("samples", lambda signal, *_: len(signal), lambda run, *_: run["stored"]),
            hints=(
                "Nothing stops two coordinates from having the same offset.",
                "The copying line reads `signal[w * hop + i]`. That is an offset: what strides "
                "give it?",
                "Return `signal` itself, with the strides `(hop, 1)`.",
            ),
            why="""
                Sample i of window w is at `w * hop + i`, which is already a sum of positions times
                strides. When `hop` is less than `width` the rows overlap in memory. That is fine
                for reading, though a write would show in several windows.
            """,
            mistakes=[
                COPY_EVERY_WINDOW,
                Mistake("Windows start `hop` apart, not 1 apart.", ("(hop, 1)", "(1, 1)")),
                Mistake("The two strides are swapped.", ("(hop, 1)", "(1, hop)")),
            ],
        ),
    ],
    opens="Part 1: layouts",
)
