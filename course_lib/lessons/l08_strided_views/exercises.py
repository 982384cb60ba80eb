"""The exercises of lesson 08."""

from course_lib.lessons.l08_strided_views.cases import (
    after_each_call,
    bounds_trials,
    port,
    restridings,
    scattered,
    scatters,
    signals,
    verdict,
    windows_of,
)
from course_lib.lessons.shared.tensor_cases import flat_layouts
from course_lib.teaching.catalog import Exercise, Lesson, Mistake

ANSWERS = "course_lib.examples.strided"
VIEWS = "course_lib.tensor"


FLAWS = [
    "has no flaw",
    "adds the offset to the view's own",
    "starts at 0 when given no offset",
    "takes an offset of 0 for none",
    "refuses the storage's last element",
    "accepts one element past the storage",
    "accepts a negative stride",
    "accepts a negative offset",
    "refuses an empty window that starts outside",
]


ACCUMULATES = ("current if offset is None else offset", "current + (offset or 0)")
CHECK = "    check_window(size, stride, start, len(t.accessor.reach))\n"
WHOLE_STORAGE = """    length = len(t.accessor.reach)
    fresh = Array(length, t.accessor.dtype)
    copy(as_strided(t, (length,), (1,), 0), Tensor(fresh, Layout(length)))
    result = Tensor(fresh + storage_offset(t), t.layout)
"""
OWN_ELEMENTS = (
    WHOLE_STORAGE,
    "    result = make_tensor(t.shape, t.accessor.dtype)\n    copy(t, result)\n",
)
NO_OVERLAP_TEST = ("or overlaps_itself(size, stride)", "or 0 in stride")

EXERCISES = [
    Exercise(
        "where_views_start",
        kind="predict",
        title="Say what a window holds",
        statement="""
            The storage holds 0 to 11, and the view `v` holds [5, 7, 9]:

                v = as_strided(arange(12), (3,), (2,), 5)

            Replace each `...` with the list that the call's result holds, as in PyTorch.
        """,
        answer=f"{ANSWERS}:view_facts",
        hints=(
            "Each element of this storage equals its own position.",
            "Of `v`, a window uses the storage and perhaps the offset; never the sizes or strides.",
            "With no offset, start at 5. With one, start at that position of the storage.",
        ),
        why="""
            A window is laid over the storage. So it can show the 6 that `v` skips, and the elements
            before `v`. An explicit offset replaces `v`'s, also when it is 0.
        """,
        mistakes=[
            Mistake(
                "The new strides count elements of the storage, not of `v`.",
                value={"as_strided(v, (3,), (1,))": [5, 7, 9]},
            ),
            Mistake(
                "That is what the port gives: an explicit offset replaces the view's own.",
                value={
                    "as_strided(v, (3,), (1,), 2)": [7, 8, 9],
                    "as_strided(v, (2,), (3,), 0)": [5, 8],
                },
            ),
        ],
    ),
    Exercise(
        "sliding_windows",
        title="Slide a window without copying",
        statement="""
            `t` is a view of shape `(length,)`, with any stride and offset. Return a view whose row
            i holds the `width` elements from `t[i * hop]` on, with as many rows as fit wholly in
            `t`. At least one fits. `t.shape` and `t.layout.stride` are tuples of one number.
        """,
        answer=f"{ANSWERS}:sliding_windows",
        cases=signals,
        observe=windows_of,
        picture="course_lib.teaching.figures:side_by_side",
        hints=(
            "One `as_strided` call does it. How far apart, in the storage, are two rows? Two "
            "columns?",
            "Strides count elements of the storage, and a step in `t` is already `t`'s stride.",
            "There are `(length - width) // hop + 1` rows; the strides are `(hop * step, step)`.",
        ),
        why="""
            Element (i, j) is t[i * hop + j], which lies (i * hop + j) * step after t's first
            element. Leaving the offset out makes the window start there too.
        """,
        mistakes=[
            Mistake(
                "The strides count elements of the storage, so `t`'s own stride belongs in both.",
                ("(hop * step, step)", "(hop, 1)"),
            ),
            Mistake(
                "An offset of 0 is the start of the storage, not of `t`. Leave it out.",
                ("(hop * step, step))", "(hop * step, step), 0)"),
            ),
            Mistake("The last window is missing.", ("// hop + 1", "// hop")),
        ],
    ),
    Exercise(
        "check_window",
        title="Refuse a window that leaves the storage",
        statement="""
            Return None if the window is allowed. Otherwise raise

            - ValueError, if `sizes` and `strides` differ in length, or if any number is negative;
            - or else IndexError, if any element lies outside a storage of `length` elements.

            Do not visit the elements: there may be 2**60 of them. The errors' wording is yours.
        """,
        answer="course_lib.tensor.windows:check_window",
        forbids=[f"{VIEWS}:as_strided"],
        cases=bounds_trials,
        max_examples=150,
        extra_cases=[
            ((2, 2), (1,), 0, 9),
            ((2,), (1, 1), 0, 9),
            ((-1,), (1,), 0, 9),
            ((0, 3), (1, 5), 20, 4),
            ((2**30, 2**30), (0, 0), 3, 4),
            ((5,), (2**62,), 0, 4),
        ],
        observe=verdict,
        hints=(
            "With no negative stride, which element lies furthest into the storage?",
            "The last one does, at `offset + last_offset(sizes, strides)`. But is there one?",
            "Check lengths and signs; return if `0 in sizes`; raise if the last element is `>= "
            "length`.",
        ),
        why="""
            With no negative number, every element lies between the first and the last, so one
            comparison covers them all. A window with a size of 0 has no last element, and is
            allowed anywhere. Python's integers do not overflow, so the sum can be trusted.
        """,
        mistakes=[
            Mistake("Element `length` is already outside.", ("last >= length", "last > length")),
            Mistake(
                "The offset moves the last element too.", ("offset + last_offset", "last_offset")
            ),
            Mistake(
                "An empty window has no element to be outside.", ("if 0 in sizes:", "if False:")
            ),
            Mistake(
                "A negative offset must be refused too.",
                ("*strides, offset, 0)", "*strides, 0, 0)"),
            ),
        ],
    ),
    Exercise(
        "trustworthy",
        title="Write the test that the port should have had",
        statement="""
            `candidate(t, size, stride, storage_offset)` claims to be `as_strided`. Try it on inputs
            of your choice, and return True if it behaves as PyTorch's does, or else False.

            You will be given one right version and eight with one flaw each, in where the window
            starts or in what is refused. A refusal is an IndexError or a ValueError, raised by the
            call itself. `arange(n)` makes a storage, and `as_strided` is yours to compare with.
        """,
        answer=f"{ANSWERS}:trustworthy",
        imports=["from course_lib.tensor import as_strided"],
        cases=lambda: [(flaw,) for flaw in FLAWS],
        observe=lambda function, flaw: function(port(flaw)),
        reference=lambda flaw: flaw == FLAWS[0],
        describe=lambda flaw: f"a candidate that {flaw}",
        hints=(
            "Start from a view that begins inside its storage: most flaws hide at offset 0.",
            "Try no offset, offset 0 and another; a window that ends on the last element and one "
            "that ends just after; and the other lines of the lesson's table.",
            'Write `outcome(function, *window)` that gives `"refused"`, or else the result\'s '
            "`storage_offset`, and compare `candidate` with `as_strided` on each window. Do not "
            "read the elements inside the `try`: the pointer would refuse for the candidate.",
        ),
        why="""
            Each rule has a boundary, and each flaw shows on only one side of one boundary: no
            offset against 0, the last element against the next. So the test stands on both sides
            of each. Its view starts at 4, because at 0 three of the flaws change nothing.
        """,
        mistakes=[
            Mistake(
                "No call passes an offset of 0.", ("outcome((2,), (1,), 0) == (0, True)", "True")
            ),
            Mistake(
                "No window ends exactly on the storage's last element.",
                ("outcome((2,), (3,), 6) == (6, True)", "True"),
            ),
            Mistake(
                "No call checks that the candidate itself refuses a window that is just too long.",
                ('outcome((2,), (3,), 7) == "refused"', "True"),
            ),
            Mistake(
                "No call passes a negative offset.",
                ('outcome((2,), (1,), -1) == "refused"', "True"),
            ),
            Mistake(
                "No window is empty and starts outside the storage.",
                ("outcome((0,), (1,), 99) == (99, True)", "True"),
            ),
        ],
    ),
    Exercise(
        "restride",
        kind="bug",
        title="Mend the port's in-place view",
        statement="""
            This is the port's `as_strided_`. Calling it twice with the same arguments should give
            the same view twice, and a window that `check_window` refuses should leave `t` as it
            was. Neither holds. `len(t.accessor.reach)` is the length of the storage.
        """,
        answer=f"{ANSWERS}:restride_",
        forbids=[f"{VIEWS}:as_strided", f"{VIEWS}:as_strided_"],
        start=Mistake("Both bugs.", ACCUMULATES, (CHECK, "")),
        cases=restridings,
        observe=after_each_call,
        hints=(
            "Where should the window start if `offset` is 3 and `t` starts at 4? And if it is 0?",
            "An offset replaces the current one unless it is None. Check before you change "
            "anything.",
            "`start = current if offset is None else offset`, and then `check_window(size, stride, "
            "start, len(t.accessor.reach))` above the two assignments.",
        ),
        why="""
            The pointer is already `current` elements into the storage, so reaching `start` takes a
            move of `start - current`, which may be backwards. All the checking comes before the
            first assignment, so a refused call changes nothing.
        """,
        mistakes=[
            Mistake("The offset is added to the view's own, so calls accumulate.", ACCUMULATES),
            Mistake("A window outside the storage is accepted.", (CHECK, "")),
            Mistake("An offset of 0 is taken for none.", (ACCUMULATES[0], "offset or current")),
            Mistake(
                "`t` is changed before the window is checked.",
                (CHECK, ""),
                ("    return t\n", f"{CHECK}    return t\n"),
            ),
        ],
    ),
    Exercise(
        "overlaps_itself",
        title="Tell whether a window overlaps itself",
        statement="""
            Return whether two different coordinates of the window have the same offset. Be exact.
            No number is negative, and the windows are small enough to visit every coordinate.
        """,
        answer=f"{ANSWERS}:overlaps_itself",
        forbids=["course_lib.layout:is_injective"],
        cases=lambda: flat_layouts(range(8), smallest=0),
        extra_cases=[
            ((3, 2), (2, 3)),
            ((4, 3), (2, 3)),
            ((1, 3), (0, 1)),
            ((2, 2, 2), (1, 2, 3)),
            ((0, 2), (1, 0)),
        ],
        hints=(
            "Rules about the strides alone are easy to get wrong: try (3, 2):(2, 3) and (4, "
            "3):(2, 3).",
            "List every offset, and see whether any comes twice.",
            "`itertools.product(*(range(n) for n in size))` gives the coordinates; a `set` drops "
            "repeats.",
        ),
        why="""
            Two coordinates collide exactly when the list of offsets has a repeat. No short rule on
            the strides decides it: with every size 2, it asks whether two different subsets of the
            strides have the same sum, which is a famously hard question.
        """,
        mistakes=[
            Mistake(
                "A stride of 0 is not the only way to overlap.",
                (
                    "len(set(reached)) < len(reached)",
                    "bool(reached) and any(n > 1 and d == 0 for n, d in zip(size, stride))",
                ),
            ),
            Mistake(
                "A window can have room for all its elements and still overlap.",
                (
                    "len(set(reached)) < len(reached)",
                    "bool(reached) and max(reached) + 1 < len(reached)",
                ),
            ),
        ],
    ),
    Exercise(
        "scatter",
        kind="bug",
        title="Mend the port's scatter",
        statement="""
            This should return what `t` would hold after the window was filled from `src`, leave
            `t`'s storage untouched, and raise ValueError if the shapes differ or the window
            overlaps itself. It is right when `t` is a whole 1-D storage and the window is
            ordinary. Find its two bugs. `len(t.accessor.reach)` is the length of the storage.
        """,
        answer=f"{ANSWERS}:scatter",
        forbids=[f"{VIEWS}:as_strided_scatter"],
        imports=["from course_lib.tensor import make_tensor"],
        start=Mistake("Both bugs.", OWN_ELEMENTS, NO_OVERLAP_TEST),
        cases=scatters,
        observe=scattered,
        describe=lambda view, window, src_shape: (
            f"t = as_strided(storage of 10, *{view}); window {window}; src of shape {src_shape}"
        ),
        hints=(
            "The window's numbers are positions in `t`'s storage. What are they in `result`'s?",
            "Copy the whole storage, and give the copy `t`'s layout and offset. And you have "
            "written a better test for overlap than `0 in stride`.",
            "With `length = len(t.accessor.reach)`, copy `as_strided(t, (length,), (1,), 0)` "
            "into a new `Array` called `fresh`; then "
            "`result = Tensor(fresh + storage_offset(t), t.layout)`.",
        ),
        why="""
            The window's strides and offset are positions in the storage, so they keep their meaning
            only in a copy with every element in the same position. A packed copy of the view's own
            elements moves them all, unless the view was the whole storage in order.
        """,
        mistakes=[
            Mistake(
                "The window is laid over a packed copy of `t`, not of its storage.", OWN_ELEMENTS
            ),
            Mistake("A window can overlap itself with no stride of 0.", NO_OVERLAP_TEST),
            Mistake("The copy has lost `t`'s offset.", ("fresh + storage_offset(t)", "fresh")),
        ],
    ),
]

LESSON = Lesson("08_strided_views", "Strided views", EXERCISES)
