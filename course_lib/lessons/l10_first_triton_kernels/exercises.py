"""The exercises of lesson 10."""

from course_lib.lessons.l10_first_triton_kernels.cases import (
    contiguous_rows,
    image_in_torch,
    images_and_points,
    matrices_to_copy,
    mipmap_in_torch,
    mipmaps_and_points,
    rows_to_reduce,
    vectors_to_difference,
    vectors_to_scale,
)
from course_lib.lessons.shared.score_cases import with_block
from course_lib.teaching.catalog import Exercise, Lesson, Mistake
from course_lib.teaching.triton_checks import (
    TritonRunner,
    close_tensors,
    describe_case,
    passes,
    same_tensors,
)

KERNELS = "course_lib.examples.first_kernels"
MIPMAP = "course_lib.examples.mipmap"
SIDE_BY_SIDE = "course_lib.teaching.figures:side_by_side"


TWO_PASSES = Mistake(
    "The row is loaded once for its maximum and again for its minimum. One load can feed both.",
    (
        '        least = tl.minimum(least, tl.where(j < n, values, float("inf")))\n',
        """    for start in range(0, n, BLOCK):
        j = start + tl.arange(0, BLOCK)
        values = tl.load(x + row * n + j, mask=j < n, other=float("inf"))
        least = tl.minimum(least, values)
""",
    ),
)
PEEKS_PAST_THE_END = ("x + i + 1, mask=i < n - 1", "x + i + 1, mask=i < n")
GRID_ROUNDS_DOWN = ("triton.cdiv(len(out), block)", "len(out) // block")

LESSON = Lesson(
    "10_first_triton_kernels",
    "First Triton kernels",
    [
        Exercise(
            "which_lane",
            kind="predict",
            title="Say which lane does what",
            statement="""
                A kernel reads a vector of n = 21 elements with stride 3, and has BLOCK = 8:

                    i = tl.program_id(0) * BLOCK + tl.arange(0, BLOCK)
                    values = tl.load(x + i * stride, mask=i < n)

                The grid is just large enough. Replace each `...` with a number. Programs count
                from 0, and offsets are in elements. In a tile this small, lane p of a warp holds
                position p. Count only lanes 0 to 7: the other threads hold copies.
            """,
            answer=f"{__package__}.cases:lanes_by_hand",
            hints=(
                "Write out `i` for program 0, then for program 1.",
                "Program p holds i = 8p to 8p + 7. How many programs does it take to reach i = 20?",
                "Program 1 starts at i = 8, the offset is 3i, and the last program ends at i = 23.",
            ),
            why="""
                Two programs reach only i = 15, so it takes three. Lane 2 of program 1 has
                i = 8 + 2 = 10, and element 10 lies 30 elements from the first. The last program
                holds 16 to 23, of which 21, 22 and 23 are past the end.
            """,
            mistakes=[
                Mistake(
                    "21 // 8 rounds down, and leaves five elements to nobody.",
                    value={"programs in the grid": 2},
                ),
                Mistake(
                    "That is the index. The offset is the index times the stride.",
                    value={"offset from x that this lane loads": 10},
                ),
                Mistake(
                    "That many lanes stay on.",
                    value={"lanes of the last program that the mask turns off": 5},
                ),
            ],
        ),
        Exercise(
            "scale",
            title="Write your first kernel",
            statement="""
                Fill in `scale_kernel`, so that `scale(x, factor)` returns `x * factor`. `x` has n
                elements, `stride` apart; `out` is contiguous. n need not be a multiple of BLOCK.
                The launcher below the kernel is finished: read it first.
            """,
            answer=f"{KERNELS}:scale",
            writes=["scale_kernel"],
            runner=TritonRunner(),
            cases=vectors_to_scale,
            reference=lambda x, factor, block: x * factor,
            same=same_tensors,
            describe=with_block,
            picture=SIDE_BY_SIDE,
            hints=(
                "Three steps: which indices are mine, load them, store them.",
                "Element i of `x` is at `x + i * stride`, and of `out` at `out + i`. Both the load "
                "and the store need `mask=i < n`.",
                "`i = tl.program_id(0) * BLOCK + tl.arange(0, BLOCK)`; `values = tl.load(x + i * "
                "stride, mask=i < n)`; then store `values * factor` at `out + i`, with that mask.",
            ),
            why="""
                Program p takes the indices from p * BLOCK on, so each index belongs to exactly one
                program. The mask is about indices and the address is about strides: keep them
                apart, and one mask serves both tensors although their strides differ.
            """,
            mistakes=[
                Mistake(
                    "The load has no mask, so the last program reads past the end of `x`.",
                    ("x + i * stride, mask=i < n", "x + i * stride"),
                ),
                Mistake(
                    "The store has no mask, so the last program writes past the end of `out`.",
                    ("values * factor, mask=i < n", "values * factor"),
                ),
                Mistake(
                    "The elements of `x` are `stride` apart, not side by side.",
                    ("x + i * stride", "x + i"),
                ),
                Mistake(
                    "Program p must start at p * BLOCK, or the programs do each other's work.",
                    ("tl.program_id(0) * BLOCK", "tl.program_id(0)"),
                ),
            ],
        ),
        Exercise(
            "steps",
            kind="bug",
            title="Find two bugs that a GPU would not report",
            statement="""
                `steps(x)` should return `x[1:] - x[:-1]`. Its author tried it on a GPU with 1,025
                elements, and it was right. There is one bug in the kernel and one in the launcher.
                Try to spot them, then let the check show you where to look.
            """,
            answer=f"{KERNELS}:steps",
            writes=["steps_kernel", "steps"],
            start=Mistake("Both bugs.", PEEKS_PAST_THE_END, GRID_ROUNDS_DOWN),
            runner=TritonRunner(),
            cases=vectors_to_difference,
            reference=lambda x, block: x[1:] - x[:-1],
            same=same_tensors,
            describe=with_block,
            hints=(
                "Work through n = 7 with BLOCK = 4. Who computes the last step?",
                "A mask must guard the index that is loaded, and one load is at `i + 1`. And `//` "
                "rounds down.",
                "The grid is `triton.cdiv(len(out), block)`, and `after` needs `mask=i < n - 1`.",
            ),
            why="""
                With 1,025 elements there are 1,024 steps, a whole number of tiles, which hid both
                bugs. Rounding the grid down leaves the tail of `out` as `torch.empty` found it.
                And for i = n - 1 it loaded x[n]: its value was never stored, so the result
                was right, until the day that `x` ended where the GPU's memory did.
            """,
            mistakes=[
                Mistake(
                    "`after` loads element i + 1, so `i < n` lets one index too many through.",
                    PEEKS_PAST_THE_END,
                ),
                Mistake(
                    "The grid is rounded down, so no program takes the last, partial tile.",
                    GRID_ROUNDS_DOWN,
                ),
                Mistake(
                    "`out` has only n - 1 elements.",
                    ("after - here, mask=i < n - 1", "after - here, mask=i < n"),
                ),
            ],
        ),
        Exercise(
            "row_major",
            title="Copy any matrix, a tile at a time",
            statement="""
                Fill in `row_major_kernel`. `x` is a matrix of any strides; `out` has the same shape
                and is row-major, so its strides are (columns, 1). The grid has two axes: program
                (a, b) copies the tile whose top left corner is [a * TILE, b * TILE]. Tiles may hang
                over the right edge, the bottom edge, or both.
            """,
            answer=f"{KERNELS}:row_major",
            writes=["row_major_kernel"],
            runner=TritonRunner(),
            cases=matrices_to_copy,
            reference=lambda x, tile: x.contiguous(),
            same=same_tensors,
            describe=with_block,
            picture=SIDE_BY_SIDE,
            hints=(
                "Make a column of row indices and a row of column indices.",
                "`i = ...[:, None]` and `j = ...[None, :]` broadcast to a tile. A position is in "
                "if both are: join the conditions with `&`, each in parentheses.",
                "Load from `x + i * row_stride + j * column_stride` and store to `out + i * "
                "columns + j`, both with `mask=(i < rows) & (j < columns)`.",
            ),
            why="""
                `i * row_stride + j * column_stride` is lesson 01's layout function, evaluated for a
                whole tile at once. The load uses the layout of `x` and the store that of `out`;
                the mask looks only at coordinates, as the predicates of lesson 07 did.
            """,
            mistakes=[
                Mistake(
                    "The mask guards the rows but not the columns.",
                    ("(i < rows) & (j < columns)", "i < rows"),
                ),
                Mistake(
                    "`out` has strides of its own, (columns, 1), whatever those of `x` are.",
                    ("out + i * columns + j", "out + i * row_stride + j * column_stride"),
                ),
                Mistake(
                    "The columns of `x` are `column_stride` apart, which need not be 1.",
                    ("j * column_stride", "j"),
                ),
            ],
        ),
        Exercise(
            "row_max",
            title="Find each row's maximum",
            statement="""
                Fill in `row_max_kernel`. One program takes one row of n elements. A row may be
                shorter or longer than BLOCK, may hold only negative numbers, and has any strides.
                There is no NaN.
            """,
            answer=f"{KERNELS}:row_max",
            writes=["row_max_kernel"],
            runner=TritonRunner(),
            cases=rows_to_reduce,
            reference=lambda x, block: x.amax(dim=1),
            same=same_tensors,
            describe=with_block,
            picture=SIDE_BY_SIDE,
            hints=(
                "Start from the lesson's `row_sum_kernel`. What plays the part of 0 for a maximum?",
                "Keep a tile `best` that starts at minus infinity, and make `other` minus "
                "infinity too. `tl.maximum` combines two tiles; `tl.max` reduces one.",
                'In the loop, `best = tl.maximum(best, tl.load(..., mask=j < n, other=float("-inf")'
                "))`. After it, `tl.store(out + row, tl.max(best, axis=0))`.",
            ),
            why="""
                Minus infinity never changes a maximum, so it is right both as the starting value
                and past the end. Each position of the tile keeps its own running maximum, and they
                are combined only once, at the end, because that is the step in which the GPU's
                threads have to talk to each other.
            """,
            mistakes=[
                Mistake(
                    "A 0, as `other` or as the starting value, beats a row of negative numbers.",
                    ('other=float("-inf")', "other=0.0"),
                ),
                Mistake(
                    "With no `other`, a masked element may hold anything, and `tl.max` sees it.",
                    (', other=float("-inf")', ""),
                ),
                Mistake(
                    "Only the first BLOCK elements of the row are looked at.",
                    ("range(0, n, BLOCK)", "range(0, BLOCK, BLOCK)"),
                ),
                Mistake(
                    "Each tile replaces `best`, so only the last one counts.",
                    ("tl.maximum(best, values)", "values"),
                ),
            ],
        ),
        Exercise(
            "row_spread",
            kind="budget",
            title="Read each row once",
            statement="""
                `row_spread` returns each row's largest element less its smallest. The kernel below
                is right, but it goes over the row twice.

                Budget: one pass. Each element of `x` may be loaded once.
            """,
            answer=f"{KERNELS}:row_spread",
            writes=["row_spread_kernel"],
            start=TWO_PASSES,
            runner=TritonRunner(),
            budget=passes(1),
            cases=contiguous_rows,
            reference=lambda x, block: x.amax(dim=1) - x.amin(dim=1),
            same=same_tensors,
            describe=with_block,
            hints=(
                "Merge the two loops. Then look at what the two loads had as `other`.",
                "A load has one `other`, but the maximum needs minus infinity and the minimum plus "
                "infinity. `tl.where` can replace what was masked afterwards.",
                '`least = tl.minimum(least, tl.where(j < n, values, float("inf")))`',
            ),
            why="""
                A loaded tile is in registers, where using it a second time costs next to nothing.
                What lies past the end must be neutral for both reductions, and no one number is, so
                `tl.where` gives the minimum padding of its own.
            """,
            mistakes=[
                TWO_PASSES,
                Mistake(
                    "The padding that loses every maximum wins every minimum.",
                    ('tl.where(j < n, values, float("inf"))', "values"),
                ),
            ],
        ),
        Exercise(
            "bilinear",
            title="Sample an image between its pixels",
            statement="""
                Fill in `bilinear`, a function that the finished kernel below it calls. u runs
                across the image and v down it, both from 0 to 1, and the centre of pixel j is at
                u = (j + 0.5) / width. Use `between(position, count)` for each axis, and
                `blend(first, second, weight)` three times. The indices from `between` are always
                inside the image, so these loads need no mask.

                The check compares with `torch.nn.functional.grid_sample`.
            """,
            answer=f"{MIPMAP}:sample_image",
            writes=["bilinear"],
            runner=TritonRunner(),
            cases=images_and_points,
            reference=image_in_torch,
            same=close_tensors,
            describe=describe_case,
            picture=SIDE_BY_SIDE,
            hints=(
                "Solve u = (j + 0.5) / width for j. That is the position along a row.",
                "`top, bottom, down = between(v * sizes[0] - 0.5, sizes[0])`, and likewise `left, "
                "right, across` from u and `sizes[1]`. Then load four corners.",
                "Blend the top two corners by `across`, the bottom two by `across`, and those two "
                "results by `down`. A corner is at `data + top * strides[0] + left * strides[1]`.",
            ),
            why="""
                Subtracting 0.5 turns a distance from the image's edge into a distance from the
                first pixel's centre. The kernel then loads from addresses that it computed from
                data: a gather. A tile of pointers need not be in any order.
            """,
            mistakes=[
                Mistake(
                    "Pixel centres are half a pixel in from the edge: subtract 0.5.",
                    ("v * sizes[0] - 0.5", "v * sizes[0]"),
                    ("u * sizes[1] - 0.5", "u * sizes[1]"),
                ),
                Mistake(
                    "u and v are swapped: u picks the column, and v the row.",
                    ("v * sizes[0]", "u * sizes[0]"),
                    ("u * sizes[1]", "v * sizes[1]"),
                ),
                Mistake(
                    "Neighbours in a row are `strides[1]` apart, which need not be 1.",
                    ("left * strides[1], right * strides[1]", "left, right"),
                ),
            ],
        ),
        Exercise(
            "sample_mipmap",
            title="Sample a mipmap through a descriptor list",
            statement="""
                Fill in `mipmap_kernel`. Each point has a u, a v and a level, which may be a
                fraction: level 1.25 is three parts of level 1 and one part of level 2. A level
                outside the list counts as the nearest one in it.

                `pick(levels, entry)` returns `data, sizes, strides`, as `bilinear` wants them.
                `entry` may be a tile, with a different level for each point. The check compares
                with `torch.nn.functional.grid_sample`.
            """,
            answer=f"{MIPMAP}:sample_mipmap",
            writes=["mipmap_kernel"],
            runner=TritonRunner(),
            cases=mipmaps_and_points,
            reference=mipmap_in_torch,
            same=close_tensors,
            describe=describe_case,
            picture=SIDE_BY_SIDE,
            hints=(
                "The level is a third axis. The last exercise did this for the other two.",
                "Load u, v and level with a mask. `between(level, level_count)` gives two entries "
                "and a weight; `pick` and `bilinear` turn each entry into a sample.",
                "`data, sizes, strides = pick(levels, finer)`; `sharp = bilinear(data, sizes, "
                "strides, u, v)`; the same for `coarser`; store `blend(sharp, soft, weight)`.",
            ),
            why="""
                Each level has its own address, sizes and strides, and the descriptor list brings
                all of them in one launch. Since u and v are fractions of the image, the same pair
                names the same spot in every level. Points past the end sample (0, 0) of level 0,
                which is harmless, and the store's mask drops them.
            """,
            mistakes=[
                Mistake(
                    "Only the finer of the two levels is used. Blend it with the coarser.",
                    ("blend(sharp, soft, weight)", "sharp"),
                ),
                Mistake(
                    "The weight from `between` is that of the second level, the coarser.",
                    ("blend(sharp, soft, weight)", "blend(soft, sharp, weight)"),
                ),
                Mistake(
                    "Each level has sizes and strides of its own, not only an address.",
                    (
                        "data, sizes, strides = pick(levels, coarser)",
                        "data = pick(levels, coarser)[0]",
                    ),
                ),
            ],
        ),
    ],
    opens="Part 3: read-only pointers",
)
