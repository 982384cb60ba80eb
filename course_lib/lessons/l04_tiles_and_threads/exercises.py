"""The exercises of lesson 04."""

from course_lib.layout import (
    WARP_SIZE,
    Layout,
    count_sectors,
    size,
)
from course_lib.lessons.l04_tiles_and_threads.cases import (
    count_requests,
    moves_whole_sectors,
    request_case,
    run_case,
    shares_out,
    tile_case,
)
from course_lib.lessons.shared.layout_cases import PICTURES, growing, same_table
from course_lib.teaching.catalog import Budget, Exercise, Lesson, Mistake

ANSWERS = "course_lib.examples.tiles_and_threads"


TILES = [
    (Layout((8, 8), (8, 1)), 32),
    (Layout((8, 8), (1, 8)), 32),
    (Layout((16, 8), (24, 1)), 64),
    (Layout((8, 32), (1, 1024)), 32),
    (Layout((32, 16), (1, 40)), 64),
    (Layout((24, 64), (4096, 1)), 128),
]


MODE_0_FIRST = Mistake(
    "Neighbouring threads go along mode 0, even where its elements are far apart.",
    ("make_layout(sorted(tile, key=lambda mode: mode.stride))", "make_layout(tile[0], tile[1])"),
    ("in_memory_order = ", "order = "),
    ("(in_memory_order,", "(order,"),
)
ONE_AT_A_TIME = Mistake("Each request moves one element a thread.", ("16 // element_bytes", "1"))

LESSON = Lesson(
    "04_tiles_and_threads",
    "Tiles and threads",
    [
        Exercise(
            "sectors_touched",
            title="Count the sectors of one request",
            statement="""
                Lane i asks for the element at offset `lanes[i]`. Element 0 starts a sector, and
                `element_bytes` is 1, 2, 4 or 8. Return how many different sectors are touched.
            """,
            answer=f"{ANSWERS}:sectors_touched",
            forbids=["course_lib.layout:count_sectors", "course_lib.layout:Request"],
            cases=growing(request_case),
            hints=(
                "Offsets count elements, but sectors are measured in bytes.",
                "Byte b is in sector `b // SECTOR_BYTES`. A sector counts only once.",
                "Take the `len` of the set of `offset * element_bytes // SECTOR_BYTES`.",
            ),
            why="""
                The hardware looks at the set of sectors, so neither the order of the lanes nor
                repeats matter. An aligned element never straddles two sectors, because its size
                divides 32.
            """,
            mistakes=[
                Mistake("Offsets are in elements: turn them into bytes.", (" * element_bytes", "")),
                Mistake("Not every element has 4 bytes.", (" * element_bytes", " * 4")),
                Mistake(
                    "That counts the sectors in between too, which no lane touches.",
                    code="""
                    def sectors_touched(lanes, element_bytes):
                        sectors = [offset * element_bytes // SECTOR_BYTES for offset in lanes]
                        return max(sectors) - min(sectors) + 1
                    """,
                ),
            ],
        ),
        Exercise(
            "sectors_by_hand",
            kind="predict",
            title="Price four requests",
            statement="""
                Each layout maps the 32 lanes of a warp to offsets. Element 0 starts a sector. How
                many sectors does the request touch?
            """,
            answer=f"{ANSWERS}:sectors_by_hand",
            hints=(
                "Work out the first and the last byte that the warp touches.",
                "A sector holds 8 four-byte or 16 two-byte elements. A lane touches just one.",
                "Elements 1 to 32 are bytes 4 to 131, and byte 128 starts a new sector.",
            ),
            why="""
                Stride 2 spreads the warp over 256 bytes. From stride 8 on, each lane has a sector
                to itself, and it cannot get worse. Half-size elements need half the sectors. A
                start that is not aligned spills into one more.
            """,
            mistakes=[
                Mistake(
                    "Sectors that no lane touches are not fetched.",
                    value={"32:100, 4-byte elements": 388},
                ),
                Mistake(
                    "Sectors start at fixed addresses, not where the request starts.",
                    value={"32:1, 4-byte elements, starting at element 1": 4},
                ),
            ],
        ),
        Exercise(
            "tile_at",
            title="Cut out one block's tile",
            statement="""
                Cut `matrix` into tiles of shape `tile`, and return the layout of the one that is
                `down` tiles down and `across` tiles across, with the offset at which it starts. The
                layout has two modes, the tile's rows and columns. A tile at the edge keeps its full
                shape and hangs over.
            """,
            answer=f"{ANSWERS}:tile_at",
            cases=growing(tile_case),
            same=lambda expected, actual: (
                same_table(expected[0], actual[0]) and expected[1] == actual[1]
            ),
            hints=(
                "Divide, then slice.",
                "`zipped_divide` gives ((row, column), (down, across)). Keep the first two; fix "
                "the others.",
                "`slice_and_offset(((None, None), (down, across)), zipped_divide(matrix, tile))`",
            ),
            why="""
                After the divide, which tile and where in the tile are separate modes, so choosing a
                tile is a slice. Every tile has the same layout and differs only in its start, which
                is why all the blocks of a kernel can run the same code.
            """,
            mistakes=[
                Mistake(
                    "`down` and `across` are swapped.", ("(down, across)),", "(across, down)),")
                ),
                Mistake(
                    "A single `None` keeps the tile as one nested mode. Keep its two modes apart.",
                    ("((None, None),", "(None,"),
                ),
                Mistake(
                    "That fixes a place in the tile, and keeps that element of every tile.",
                    ("((None, None), (down, across))", "((down, across), (None, None))"),
                ),
            ],
        ),
        Exercise(
            "products_by_hand",
            kind="predict",
            title="Blocked or raked?",
            statement="Give the offsets of each product at the indices 0 to 5, as a list of six.",
            answer=f"{ANSWERS}:products_by_hand",
            hints=(
                "First find where the copies start: that is the tile's complement.",
                "Blocked finishes one copy before the next. Raked takes the first element of every "
                "copy, then the second.",
                "The tile 2:2 is offsets 0 and 2. Its copies start at 0, 1, 4 and 5.",
            ),
            why="""
                Copies of 3:1 start at 0 and 3. Blocked walks (3, 2):(1, 3), and raked walks the
                same modes in the other order, (2, 3):(3, 1). The second copy of 2:2 fits into the
                gap in the first, and the third starts at 4.
            """,
            mistakes=[
                Mistake(
                    "There are two copies of three elements, so the second copy starts at 3.",
                    value={"raked_product(3:1, 2:1)": [0, 2, 4, 1, 3, 5]},
                ),
                Mistake(
                    "A product fills the gaps in a tile before it moves past it.",
                    value={"blocked_product(2:2, 4:1)": [0, 2, 4, 6, 8, 10]},
                ),
            ],
        ),
        Exercise(
            "runs_of",
            kind="bug",
            title="Mend a thread-value layout",
            statement="""
                Thread 0 should take the first `run` elements, thread 1 the next `run`, and so on
                round the threads, until each has `values` elements (a multiple of `run`). With runs
                of 1 this layout does. With longer runs, a copy that uses it leaves some elements
                unwritten. Mend it.
            """,
            answer=f"{ANSWERS}:runs_of",
            cases=growing(run_case),
            same=same_table,
            picture=f"{PICTURES}:owners_compared",
            hints=(
                'Draw your layout for (2, 3, 4): `draw(layout, 12, view="threads")` outlines the '
                "elements that are claimed twice.",
                "There are three strides: to the next thread, to the next element of a run, and to "
                "the same thread's next run. Check each.",
                "One round of dealing uses up `run * threads` elements.",
            ),
            why="""
                Ordered by stride, the leaves are (run):1, (threads):run and (rounds):run * threads.
                Each starts where the one before it ends, so every element is reached exactly once.
            """,
            mistakes=[
                Mistake(
                    "The second round starts before the first has ended.",
                    ("(1, run * threads)", "(1, threads)"),
                ),
                Mistake(
                    "Every element has one owner, but each thread has one long run.",
                    ("(run, (1, run * threads))", "(values, (1, run))"),
                ),
            ],
        ),
        Exercise(
            "copy_plan",
            kind="budget",
            title="Copy any tile without waste",
            statement="""
                `tile` is a flat, two-mode tile of 4-byte floats, cut from a larger matrix that may
                be row-major or column-major. Return a layout from (thread, value) to offset, with
                `threads` threads, that reaches each of the tile's offsets once. The code below
                does, but for some tiles it wastes most of every sector.

                Budget: one sector for every 8 elements, as `count_sectors` counts them.
            """,
            answer=f"{ANSWERS}:copy_plan",
            start=MODE_0_FIRST,
            cases=lambda: TILES,
            same=None,
            law=shares_out,
            budget=Budget(
                "sectors", lambda tile, _: size(tile) // 8, lambda tv, *_: count_sectors(tv)
            ),
            picture=f"{PICTURES}:your_sectors",
            hints=(
                "The divide gives consecutive 1-D indices to consecutive threads. Which mode does "
                "a 1-D index walk first?",
                "Neighbouring threads should get neighbouring offsets, so the mode of stride 1 has "
                "to come first. Look at `tile.stride`.",
                "`make_layout(sorted(tile, key=lambda mode: mode.stride))`",
            ),
            why="""
                A copy may visit the elements in any order, so it is free to reorder the modes. With
                the contiguous mode first, each group of 8 lanes uses one whole sector. The gaps
                between rows cost nothing, since no sector in them is touched.
            """,
            mistakes=[
                MODE_0_FIRST,
                Mistake(
                    "Swapping the modes helps row-major tiles, and spoils column-major ones.",
                    ("sorted(tile, key=lambda mode: mode.stride)", "tile[1], tile[0]"),
                ),
                Mistake(
                    "The tile is part of a larger matrix, so its offsets have gaps.",
                    ("(in_memory_order,", "(Layout(in_memory_order.shape),"),
                ),
            ],
        ),
        Exercise(
            "vector_plan",
            kind="budget",
            title="Copy in the fewest requests",
            statement="""
                Plan a copy of `elements` neighbours by `threads` threads. Return the thread-value
                layout, and how many elements a thread moves in one vector. Every element must be
                reached once, and no sector may be touched twice. The sizes always divide evenly.

                Budget: one request for every 512 bytes.
            """,
            answer=f"{ANSWERS}:vector_plan",
            start=ONE_AT_A_TIME,
            cases=lambda: [(128, 32, 4), (256, 32, 4), (512, 32, 2), (384, 64, 8), (3072, 96, 1)],
            same=None,
            law=moves_whole_sectors,
            budget=Budget(
                "requests", lambda n, _, width: n * width // (16 * WARP_SIZE), count_requests
            ),
            hints=(
                "512 bytes for a warp: how many is that for a lane?",
                "The widest vector is 16 bytes, whatever the elements are. A thread's run should "
                "be exactly one vector long.",
                "`vector = 16 // element_bytes`",
            ),
            why="""
                With runs of one 16-byte vector, a warp's request covers 512 bytes with no gap: 16
                whole sectors. Shorter vectors need more requests. Longer runs leave a hole between
                neighbouring lanes, which the next request has to fetch again.
            """,
            mistakes=[
                ONE_AT_A_TIME,
                Mistake(
                    "Four elements are 16 bytes only for floats.", ("16 // element_bytes", "4")
                ),
                Mistake(
                    "A run longer than a vector uses only half of each sector in one request.",
                    ("runs_of(vector,", "runs_of(elements // threads,"),
                ),
            ],
        ),
    ],
)
