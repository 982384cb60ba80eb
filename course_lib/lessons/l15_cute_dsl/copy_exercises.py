"""Exercises on sharing a tile among threads, and on what its copies cost."""

from course_lib.lessons.l15_cute_dsl.cases import adding_cases, negating_cases, tile_requests
from course_lib.lessons.shared.ladder_cases import step_exercise
from course_lib.teaching import cute_checks
from course_lib.teaching.catalog import Exercise, Mistake

FIRST = "course_lib.examples.cute_first"
COPIES = "course_lib.examples.cute_tiled_copies"

EXERCISES = [
    Exercise(
        "predict_copy_costs",
        kind="predict",
        title="What does each copy cost?",
        statement="""
            One warp reads 128 float32 values that start on a sector boundary. For each way of
            doing so, how many requests does it send, and how many 32-byte sectors do those
            requests touch, added up? Count only the loads.

            A: the thread-value layout (32, 4):(4, 1), one value at a time.
            B: the thread-value layout (32, 4):(1, 32), one value at a time.
            C: the layout of A, but each thread loads its four values with one instruction.
        """,
        answer=f"{__package__}.cases:copy_costs",
        hints=(
            "One request is one instruction, run by all 32 lanes together.",
            "For each request, list the offsets that the lanes touch. Eight floats fill a sector.",
            "A's first request touches offsets 0, 4, 8, ..., 124. How many sectors is that?",
        ),
        why="""
            In A each request skips through all 16 sectors and uses a quarter of each, so four
            requests touch 64. In B each request takes 32 neighbours, which fill 4 sectors. C
            touches the same 16 sectors as B, but in one request of 512 bytes.
        """,
        mistakes=[
            Mistake(
                "A sector is counted again by each request that touches it.",
                value={"A: sectors": 16},
            ),
            Mistake(
                "A request belongs to the whole warp, not to one lane.",
                value={"A: requests": 128, "B: requests": 128, "C: requests": 32},
            ),
            Mistake(
                "A wide load moves the same bytes, so it needs as many sectors.",
                value={"C: sectors": 4},
            ),
        ],
    ),
    step_exercise(
        "share_out_a_tile",
        kind="budget",
        title="Share a tile among 128 threads",
        statement="""
            `negate` is right, but touches four times the sectors that it needs. Change only
            `tile_owners`, the thread-value layout that gives each of 128 threads 4 elements
            of an 8 x 64 tile of a row-major matrix.

            Budget: each sector of `x` and of `y` is touched once.
        """,
        answer=f"{FIRST}:negate",
        writes=["tile_owners"],
        shows=["THREADS", "TILE"],
        start=Mistake(
            "", ("((64, 2), 4), stride=((8, 1), 2)", "((16, 8), 4), stride=((32, 1), 8)")
        ),
        cases=negating_cases,
        reference=lambda x, _: -x,
        budget=cute_checks.sectors(lambda x, _: 2 * x.numel() // 8),
        hints=(
            "Neighbours in memory are neighbours in a row. How far apart are their positions?",
            "Position is `row + 8 * column`, so the next thread should be 8 "
            "positions on. After "
            "64 threads the row is used up: the thread mode has to be nested.",
            "Shape `((64, 2), 4)`: 64 columns, 2 rows of threads, and 4 values, 2 rows apart.",
        ),
        why="""
            The layout speaks of positions in the tile, and the tensor's own layout turns
            those into addresses. Stepping 8 positions is stepping one column, which in a
            row-major matrix is one element. So a warp reads 32 neighbours: 4 whole sectors.
        """,
        mistakes=[
            Mistake(
                "Positions count down the columns, so a thread stride of 1 walks down a "
                "column, and a request takes only half a sector from each of 8 rows.",
                ("((64, 2), 4), stride=((8, 1), 2)", "(128, 4), stride=(1, 128)"),
            ),
            Mistake(
                "The strides count positions in the tile, `row + 8 * column`, and not offsets "
                "in memory.",
                ("stride=((8, 1), 2)", "stride=((1, 64), 2)"),
            ),
            Mistake(
                "Two threads own the same element. The layout must reach each position once.",
                ("stride=((8, 1), 2)", "stride=((8, 1), 1)"),
            ),
        ],
    ),
    step_exercise(
        "add_with_tiled_copies",
        title="Add two matrices, edges and all",
        statement="""
            Write `add_kernel`, which sets `mC = mA + mB`. A row is a whole number of 16-byte
            vectors, but neither side of the matrix need be a whole number of tiles.

            Budget: 16-byte loads, so one request to `mA` for each warp and repeat that has
            anything to load.
        """,
        answer=f"{COPIES}:add",
        writes=["add_kernel"],
        shows=["TILE", "THREADS", "make_tiled_copy"],
        cases=adding_cases,
        reference=lambda a, b, _: a + b,
        budget=cute_checks.requests(tile_requests, "mA"),
        hints=(
            "Start from `square_kernel`. Which of a thread's four vectors might lie outside?",
            "Cut and partition `cute.make_identity_tensor(mC.shape)` just as you do the data. "
            "Element `[0, m, 0]` of the result is the coordinate at which vector `m` starts.",
            "For each `m`, under `if cute.elem_less(tCcC[0, m, 0], mC.shape):`, copy "
            "`tCgA[None, m, 0]` and `tCgB[None, m, 0]` into two fragments, add them, and copy "
            "the sum to `tCgC[None, m, 0]`.",
        ),
        why="""
            Tiling and partitioning act on layouts and never look at the data, so the identity
            tensor's part names exactly the elements of the data's part. A row is made of whole
            vectors, so a vector is inside if its first element is. One test guards three
            16-byte accesses.
        """,
        mistakes=[
            Mistake(
                "A tile can hang over the right edge as well as the bottom. Past the end of a "
                "row lies the start of the next, which is another block's.",
                ("cute.elem_less(tCcC[0, m, 0], mC.shape)", "tCcC[0, m, 0][0] < mC.shape[0]"),
            ),
            Mistake(
                "Each repeat lies 8 rows further down, so each needs a test of its own.",
                ("tCcC[0, m, 0]", "tCcC[0, 0, 0]"),
            ),
            Mistake(
                "A tile's coordinate is (down, across), and the grid's is (across, down).",
                ("across, down, _ =", "down, across, _ ="),
            ),
        ],
    ),
]
