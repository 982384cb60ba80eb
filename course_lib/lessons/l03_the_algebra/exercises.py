"""The exercises of lesson 03."""

from course_lib.layout import Layout, LayoutError
from course_lib.lessons.l03_the_algebra.cases import (
    composition_case,
    copies_allowed,
    elements_and_copies,
    elements_of,
    every_short_list,
    gaps_case,
    offsets_case,
    reshape_case,
    some_modes,
)
from course_lib.lessons.shared.layout_cases import (
    PICTURES,
    dense_layout,
    growing,
    same_numbers,
    same_offsets,
    same_table,
)
from course_lib.teaching.catalog import Budget, Exercise, Lesson, Mistake

ANSWERS = "course_lib.examples.small_algebra"
SIMPLIFIERS = [f"course_lib.layout:{name}" for name in ("coalesce", "coalesce_z", "fit_layout")]


ALWAYS_COPY = Mistake(
    "The elements are copied even where a layout over the old storage would do.",
    (
        """    try:
        return storage, composition(layout, Layout(shape))
    except LayoutError:
        return [""",
        "    return [",
    ),
)
VERIFICATION = """    for index in range(size(inner)):
        if result(index) != outer(inner(index)):
            raise LayoutError(f"the modes do not add up at index {index}")
"""

LESSON = Lesson(
    "03_the_algebra",
    "The algebra",
    [
        Exercise(
            "merge_neighbours",
            title="Write coalesce",
            statement="""
                A layout is given as a list of (size, stride) modes. Return the shortest such list
                that gives the same offsets in the same order: drop the modes of size 1, and merge
                each mode that carries on where the one before it ends. The list may end up empty.
            """,
            answer=f"{ANSWERS}:merge_neighbours",
            forbids=SIMPLIFIERS,
            cases=growing(lambda rng, rank: (some_modes(rng, rank + 1),)),
            extra_cases=[([(1, 5)],), ([(3, 2), (2, 1)],), ([(2, 0), (3, 0)],)],
            same=same_numbers,
            picture=f"{PICTURES}:modes_compared",
            hints=(
                "Build the result from left to right, comparing each mode with the last one kept.",
                "(n, d) followed by (m, n * d) is the single mode (n * m, d).",
                "Skip a mode of size 1. If the last kept mode's size times stride equals this "
                "stride, multiply its size by this size. Otherwise append.",
            ),
            why="""
                A mode (n, d) would reach n * d with one more step. If the next mode's stride is
                just that, the carry from one into the other is a step like any other, and the
                border between them cannot be seen in the offsets.
            """,
            mistakes=[
                Mistake(
                    "A mode of size 1 is kept, and may stand between two that could merge.",
                    ("if extent == 1:", "if False:"),
                ),
                Mistake(
                    "A mode ends at its size times its stride, not at its size.",
                    ("merged[-1][0] * merged[-1][1] ==", "merged[-1][0] =="),
                ),
                Mistake(
                    "Sorting the modes reaches the same offsets, but in another order.",
                    ("in modes:", "in sorted(modes, key=lambda mode: mode[1]):"),
                ),
            ],
        ),
        Exercise(
            "compositions_by_hand",
            kind="predict",
            title="Follow an index through two layouts",
            statement="""
                A is `(4, 3):(3, 1)`. For each B, give the list of the offsets of
                `composition(A, B)`, at index 0, 1, 2 and so on.
            """,
            answer=f"{ANSWERS}:compositions_by_hand",
            hints=(
                "First write down what B gives. Those numbers are 1-D indices into A.",
                "At index 0, 1, 2, ... A gives 0, 3, 6, 9, 1, 4, 7, 10, 2, 5, 8, 11.",
                "3:4 gives 0, 4, 8. Look up those three places in A's list.",
            ),
            why="""
                3:4 jumps a whole column of A at each step, so it picks the first row. 4:2 picks
                indices 0, 2, 4, 6, and crosses into the second column halfway, so the result needs
                two modes. The last B picks indices 0, 1, 8, 9.
            """,
            mistakes=[
                Mistake(
                    "Those are B's own results. Use them as indices into A.",
                    value={"B = 3:4": [0, 4, 8]},
                ),
                Mistake(
                    "A column of A has only 4 elements: index 4 is the top of the next one.",
                    value={"B = 4:2": [0, 6, 12, 18]},
                ),
            ],
        ),
        Exercise(
            "find_modes",
            title="Is it a layout?",
            statement="""
                `values` lists the offsets at index 0, 1, 2, ..., and starts with 0. Return the
                fewest (size, stride) modes that give exactly that list, or `None` if no layout
                does. For `[0]`, return `[]`.
            """,
            answer=f"{ANSWERS}:find_modes",
            forbids=SIMPLIFIERS,
            cases=lambda: [([0],), *every_short_list(), *growing(offsets_case)()],
            extra_cases=[([0, 6, 7, 8, 9, 15],), ([0, 1, 5, 6, 7, 8],)],
            observe=lambda function, values: {"modes": function(list(values))},
            same=lambda expected, actual: same_numbers(expected["modes"], actual["modes"]),
            hints=(
                "The first stride must be `values[1]`. How long does the list keep to it?",
                "That run is the first mode. The list must be whole copies of it, and their "
                "starts, `values[::run]`, must be a layout in turn.",
                "Find `run`. Return `None` unless `values` equals "
                "`[s + i * step for s in values[::run] for i in range(run)]`. Then call "
                "`find_modes(values[::run])`, which may give `None` too.",
            ),
            why="""
                In a coalesced layout the first mode ends exactly where the list first leaves its
                straight line, so there is nothing to guess. Every later run must be a shifted copy
                of the first, and the shifts are the layout of the remaining modes.
            """,
            mistakes=[
                Mistake(
                    "Only the first run is looked at. Every later run must have the same steps.",
                    (
                        "if values != [start + i * step for start in starts for i in range(run)]:",
                        "if False:",
                    ),
                ),
                Mistake(
                    "When the starts of the runs are no layout, the whole list is none.",
                    (
                        "None if rest is None else [(run, step), *rest]",
                        "[(run, step), *(rest or [])]",
                    ),
                ),
            ],
        ),
        Exercise(
            "compose_mode_by_mode",
            kind="bug",
            title="Mend a composition that is sometimes wrong",
            statement="""
                This composes each mode of the flat layout `inner` alone, and joins the results, as
                published libraries do. Usually that is right. Sometimes it returns a layout that
                breaks the law in its docstring. Make it raise `LayoutError` in exactly those cases.
                The layouts are small, so you may look at every point.
            """,
            answer=f"{ANSWERS}:compose_mode_by_mode",
            forbids=["course_lib.layout:composition"],
            cases=growing(composition_case),
            extra_cases=[
                (Layout((6, 2), (1, 7)), Layout((3, 2), (2, 3))),
                # Two carries cancel at the last point, but not at every point.
                (Layout((2, 2, 2), (1, 3, 5)), Layout((2, 2, 2), (1, 1, 2))),
            ],
            raises=(LayoutError,),
            same=same_table,
            hints=(
                "The line that builds `result` is fine: if any layout is right, that one is.",
                "The law is `result(i) == outer(inner(i))`. Nothing here tests it.",
                "Loop over `range(size(inner))`, and raise `LayoutError` at the first difference.",
            ),
            why="""
                Joining the modes assumes that outer(x + y) is outer(x) + outer(y). That fails when
                x + y carries from one mode of `outer` into the next. Each mode's own offsets leave
                no choice of layout, so if this candidate is wrong anywhere, there is none.
            """,
            mistakes=[
                Mistake(
                    "Each mode composes alone, but nothing checks that their sums do not carry.",
                    (VERIFICATION, ""),
                ),
                Mistake(
                    "Only the last point is tested, and there two carries can cancel out.",
                    ("in range(size(inner)):", "in [size(inner) - 1]:"),
                ),
            ],
        ),
        Exercise(
            "reshape_lazily",
            kind="budget",
            title="Reshape, and copy only if you must",
            statement="""
                Return a storage and a layout whose modes have the sizes in `shape`, and which show
                the same element as before at every 1-D index. The code below always copies.

                Budget: where some layout over the old storage would do, copy nothing: return
                `storage` itself. Elsewhere, copy each element once.
            """,
            answer=f"{ANSWERS}:reshape_lazily",
            start=ALWAYS_COPY,
            cases=growing(reshape_case),
            observe=elements_and_copies,
            reference=elements_of,
            same=lambda expected, actual: expected["elements"] == actual["elements"],
            budget=Budget("elements copied", copies_allowed, lambda run, *_: run["copied"]),
            hints=(
                "`Layout(shape)` turns a coordinate of the new shape into its 1-D index.",
                "And `layout` turns that index into an offset. One after the other: a composition.",
                "Try `composition(layout, Layout(shape))`, and copy only on a `LayoutError`.",
            ),
            why="""
                A reshape is a view of a view, so composition finds its layout if there is one, and
                a refusal means that the data really has to move. `torch.reshape` makes the same
                choice, but more often has to copy, because its modes cannot nest.
            """,
            mistakes=[
                ALWAYS_COPY,
                Mistake(
                    "The old strides are ignored, as if the storage were already in index order.",
                    ("composition(layout, Layout(shape))", "Layout(shape)"),
                ),
                Mistake(
                    "Some reshapes have no layout. Catch the refusal, and copy.",
                    ("except LayoutError:", "except KeyError:"),
                ),
            ],
        ),
        Exercise(
            "fill_the_gaps",
            title="Write complement",
            statement="""
                Return a layout of increasing offsets, such that copies of the given (size, stride)
                modes, placed at those offsets, cover `range(extent)` and never overlap. The last
                copies may hang over the end. The modes come in any order, their strides are
                positive, and every gap holds a whole number of copies. Modes of size 1 in your
                result do no harm.
            """,
            answer=f"{ANSWERS}:fill_the_gaps",
            imports=["from course_lib.layout import offsets"],
            forbids=["course_lib.layout:complement"],
            cases=growing(gaps_case),
            same=same_offsets,
            picture=f"{PICTURES}:offsets_compared",
            hints=(
                "Go through the modes from the shortest stride to the longest. Keep `covered`: the "
                "length of the block that is already full, at first 1.",
                "Before a mode of stride d there is room for `d // covered` such blocks, `covered` "
                "apart. After it, the full block is its size times d long.",
                "For each mode add `(step // covered):covered`, then set `covered = count * step`. "
                "End with `ceil(extent / covered):covered`.",
            ),
            why="""
                At each point the offsets from 0 up to `covered` are taken exactly once. The next
                stride skips to d, so copies of the full block fill the way there; the mode itself
                then repeats that. A last mode repeats the whole until it reaches the extent.
            """,
            mistakes=[
                Mistake(
                    "The modes must be taken in the order of their strides.",
                    ("sorted(modes, key=lambda mode: mode[1])", "modes"),
                ),
                Mistake(
                    "The last count is rounded down, so the end of the range is left uncovered.",
                    ("(extent + covered - 1) // covered", "extent // covered"),
                ),
                Mistake(
                    "After a mode, the full block is as long as its size times its stride.",
                    ("covered = count * step", "covered *= count"),
                ),
            ],
        ),
        Exercise(
            "undo_layout",
            title="Invert a layout",
            statement="""
                `layout` is flat, and reaches each offset in `range(size(layout))` once. Return
                the layout R with `R(layout(i)) == i` for every 1-D index i. `prefix_product(shape)`
                gives the column-major strides: how far a step in each mode moves the index.
            """,
            answer=f"{ANSWERS}:undo_layout",
            forbids=[f"course_lib.layout:{side}_inverse" for side in ("left", "right")]
            + SIMPLIFIERS,
            cases=growing(lambda rng, rank: (dense_layout(rng, rank),)),
            same=same_offsets,
            picture=f"{PICTURES}:offsets_compared",
            hints=(
                "R counts through the offsets 0, 1, 2, ... Which mode of `layout` moves first?",
                "R has the same sizes, ordered by their strides in `layout`. Its strides say how "
                "far each of those modes moves the index.",
                "Sort `zip(layout.stride, layout.shape, prefix_product(layout.shape))`. The second "
                "entries are R's shape, and the third its strides.",
            ),
            why="""
                Index and offset are the same digits with two sets of place values. The layout
                splits an index by one set and adds up by the other. Its inverse swaps their roles:
                it splits in the order of the strides, and adds up by the index's place values.
            """,
            mistakes=[
                Mistake(
                    "The modes are in the right order, but R's strides must be steps of the index.",
                    ("[place for _, _, place in modes]", "[step for step, _, _ in modes]"),
                ),
                Mistake(
                    "Reversing the modes inverts a row-major layout only. Sort them by stride.",
                    (
                        "sorted(zip(layout.stride, layout.shape, places, strict=True))",
                        "list(zip(layout.stride, layout.shape, places))[::-1]",
                    ),
                ),
            ],
        ),
    ],
)
