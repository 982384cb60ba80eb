"""The exercises of lesson 15."""

from typing import Any

from course_lib.lessons.l15_cute_dsl.cases import (
    adding_cases,
    after_a_warm_up,
    after_a_warm_up_in_float32,
    argmax_cases,
    argmax_sectors,
    bias_cases,
    counting_cases,
    lane_cases,
    long_row_cases,
    masking_cases,
    negating_cases,
    row_requests,
    runner_up_cases,
    runners_up,
    surviving_columns,
    survivor_cases,
    tile_requests,
    transposing_cases,
)
from course_lib.teaching import cute_checks
from course_lib.teaching.catalog import Exercise, Lesson, Mistake
from course_lib.teaching.cute_checks import CuteRunner, describe_case, same_tensors

FIRST = "course_lib.examples.cute_first"
MAXIMA = "course_lib.examples.cute_maxima"
LAUNCHING = "course_lib.examples.cute_launching"
COPIES = "course_lib.examples.cute_tiled_copies"
ARGMAX = "course_lib.examples.cute_argmax"
SCANS = "course_lib.examples.cute_scans"


def cute_exercise(name: str, *budgets: Any, **fields: Any) -> Exercise:
    runner = CuteRunner(*budgets)
    return Exercise(name, runner=runner, same=same_tensors, describe=describe_case, **fields)


LESSON = Lesson(
    "15_cute_dsl",
    "CuTe DSL",
    [
        cute_exercise(
            "mask_low_scores",
            title="A first CuTe kernel",
            statement="""
                Write `mask_kernel`. It copies every score that is at least `bound`, and writes
                minus infinity in place of the others. Each thread handles one score, and the last
                block may have more threads than there are scores left.
            """,
            answer=f"{FIRST}:mask_scores",
            writes=["mask_kernel"],
            shows=["THREADS"],
            cases=masking_cases,
            reference=lambda x, _, bound: x.masked_fill(x < bound, -float("inf")),
            hints=(
                "Start from `double_kernel` in the lesson. Which threads have no score?",
                "Put the load and the store under `if i < cute.size(scores):`. An early `return` "
                "does not compile.",
                "Under the `if`: `score = scores[i]`, and then "
                "`masked[i] = score if score >= bound else Float32(-Float32.inf)`.",
            ),
            why="""
                Block b's threads take scores 128 b to 128 b + 127, so each score has exactly one
                thread. The `if` does for one thread what a mask does for a Triton block: the
                spare threads of the last block neither load nor store.
            """,
            mistakes=[
                Mistake(
                    "The spare threads of the last block run past the end. Guard the load as well "
                    "as the store, with `i < size`.",
                    ("i < cute.size(scores)", "i <= cute.size(scores)"),
                ),
                Mistake(
                    "Every block works on the first 128 scores: the index must include the block.",
                    ("block * THREADS + thread", "thread"),
                ),
                Mistake("A score equal to the bound is kept.", ("score >= bound", "score > bound")),
            ],
        ),
        cute_exercise(
            "launch_it_yourself",
            title="From PyTorch to a launch",
            statement="""
                The kernel is finished. Write the two functions that lead to it: `launch_add_bias`,
                which chooses the grid, and `add_bias`, which takes torch tensors. All three
                tensors have one dtype, float32 or float16, and `x` may be a slice of a wider
                matrix.

                Budget: once `add_bias` has seen a dtype, no shape makes it compile again.
            """,
            answer=f"{LAUNCHING}:add_bias",
            writes=["launch_add_bias", "add_bias"],
            shows=["THREADS", "compiled", "add_bias_kernel"],
            cases=bias_cases,
            observe=after_a_warm_up_in_float32,
            reference=lambda x, bias, _: x + bias,
            budget=cute_checks.compilations(0),
            hints=(
                "The kernel's docstring says what each block does. How many does a matrix need?",
                "`mark_layout_dynamic()` makes shapes and strides run-time values. The dtype stays "
                "fixed, so it is the key under which to keep what `cute.compile` returns.",
                "Wrap each tensor with `from_dlpack(t).mark_layout_dynamic()`. If `x.dtype` is not "
                "in `compiled`, store `cute.compile(launch_add_bias, *tensors, stream)` there. "
                "Then call it with `*tensors, stream`.",
            ),
            why="""
                A compiled launcher serves every call that agrees with its examples on all that was
                static. With dynamic layouts that leaves the dtype, the number of modes, and which
                of them has stride 1. The grid is worked out afresh at each call, by the compiled
                launcher. Make sure that your `launch` has `stream=stream`: the simulator has only
                one queue, so the check cannot tell.
            """,
            mistakes=[
                Mistake(
                    "The layouts are static, so the kernel keeps the shapes of its first call.",
                    (".mark_layout_dynamic()", ""),
                ),
                Mistake(
                    "A direct call traces the launcher every time. Keep what `cute.compile` gives.",
                    ("    compiled[x.dtype](*tensors", "    launch_add_bias(*tensors"),
                ),
                Mistake(
                    "The last, partly filled run of columns needs a block too: round up.",
                    ("cute.ceil_div(columns, THREADS)", "max(columns // THREADS, 1)"),
                ),
                Mistake(
                    "The dtype is compiled into the kernel, so each needs a kernel of its own.",
                    ("x.dtype not in compiled", "not compiled"),
                    ("compiled[x.dtype] =", "compiled[0] ="),
                    ("compiled[x.dtype](", "compiled[0]("),
                ),
            ],
        ),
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
                "For each request, list the offsets that the lanes touch. Eight floats "
                "fill a sector.",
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
        cute_exercise(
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
        cute_exercise(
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
        cute_exercise(
            "butterfly_maximum",
            title="The maximum of a warp",
            statement="""
                Write `warp_maximum`, which all 32 lanes call together, each with its own value.
                Every lane must get the largest of the 32. Use shuffles, and no shared memory.
            """,
            answer=f"{MAXIMA}:each_lane",
            writes=["warp_maximum"],
            forbids=[".warp_reduction_max", ".warp_reduction", ".SmemAllocator", ".alloc_smem"],
            cases=lane_cases,
            reference=lambda x, _: x.amax(1, keepdim=True).expand(-1, 32).contiguous(),
            hints=(
                "After one exchange with lane `lane ^ 1`, each pair of lanes agrees on "
                "its maximum.",
                "Then exchange with `lane ^ 2`, and groups of four agree. How many steps to 32?",
                "For `step` in `cutlass.range_constexpr(5)`, replace `value` by the "
                "`fmax` of itself "
                "and `cute.arch.shuffle_sync_bfly(value, 1 << step)`.",
            ),
            why="""
                Before step s, the lanes of each aligned group of 2**s hold that group's maximum.
                Flipping bit s names a lane of the neighbouring group, so after the step, groups
                twice the size agree. Five steps make one group of 32.
            """,
            mistakes=[
                Mistake(
                    "Four steps join only 16 lanes: the two halves of the warp never meet.",
                    ("range_constexpr(5)", "range_constexpr(4)"),
                ),
                Mistake(
                    "Shuffling down brings the maximum to lane 0 only. Every lane needs it.",
                    ("shuffle_sync_bfly", "shuffle_sync_down"),
                ),
                Mistake(
                    "The distance must double at each step: 1, 2, 4, 8, 16.",
                    ("1 << step", "1 + step"),
                ),
            ],
        ),
        cute_exercise(
            "sixteen_byte_loads",
            kind="budget",
            title="Load four floats at a time",
            statement="""
                `share_maximum` reads a thread's share of a row one float at a time. Make it read
                16 bytes at a time. Rows start on 16-byte boundaries, and their length is a
                multiple of 4, but not always of 128.

                Budget: one request to `x` for every 128 floats of a row, or part of 128.
            """,
            answer=f"{MAXIMA}:wide_loads",
            writes=["share_maximum"],
            shows=["VECTOR"],
            start=Mistake(
                "",
                code='''
                @cute.jit
                def share_maximum(
                    row: cute.Tensor, thread: Int32, threads: cutlass.Constexpr
                ) -> Float32:
                    """The largest element in this thread's share of `row`."""
                    best = Float32(-Float32.inf)
                    for column in range(thread, cute.size(row), threads):
                        best = cute.arch.fmax(best, row[column])
                    return best
                ''',
            ),
            cases=long_row_cases,
            reference=lambda x, _: x.amax(1),
            budget=cute_checks.requests(row_requests, "x"),
            hints=(
                "Deal out vectors, not floats: thread t takes vectors t, t + threads, and so on.",
                "`cute.zipped_divide(row, (VECTOR,))` has the modes (element, which vector). Slice "
                "it with `[None, which]`, and call `.load()`.",
                "Loop `which` over `range(thread, cute.size(row) // VECTOR, threads)`, load "
                "`values`, and take the `fmax` with each of its four elements.",
            ),
            why="""
                A slice of the divided row has the layout 4:1 and starts a multiple of 4 floats
                into an aligned row. The compiler can prove both from the layouts, so `load`
                becomes one 16-byte instruction, and a warp's request covers 128 floats.
            """,
            mistakes=[
                Mistake(
                    "A thread's four floats must lie side by side. These are a quarter of a row "
                    "apart, so each needs a load of its own.",
                    ("(VECTOR,))", "(cute.size(row) // VECTOR,))"),
                    ("vectors[None, which]", "vectors[which, None]"),
                ),
                Mistake(
                    "The loop counts vectors, and there are a quarter as many of those as floats.",
                    ("cute.size(row) // VECTOR", "cute.size(row)"),
                ),
                Mistake(
                    "Scores may all be negative, so the maximum starts from minus infinity.",
                    ("Float32(-Float32.inf)", "Float32(0)"),
                ),
            ],
        ),
        cute_exercise(
            "reuse_the_board",
            cute_checks.barriers(3),
            kind="bug",
            title="A race between two right calls",
            statement="""
                `runner_up_kernel` calls `block_maximum` twice, to find the largest score that is
                below the row's maximum. `block_maximum` is right, and has its barrier. The kernel
                still has a race. Find it, and fix it in the kernel, with at most 3 barriers in all.
            """,
            answer=f"{MAXIMA}:runner_up",
            writes=["runner_up_kernel"],
            shows=["block_maximum"],
            cases=runner_up_cases,
            reference=runners_up,
            hints=(
                "Check with `run=True`, and see which two lines race. Which call is each one in?",
                "A fast warp can start the second call, and overwrite its slot, while a "
                "slow warp is "
                "still reading the first call's buffer.",
                "Put `cute.arch.sync_threads()` between the calls, where every thread "
                "reaches it. Or "
                "give the second call a buffer of its own.",
            ),
            why="""
                The barrier in `block_maximum` puts the writes before the reads. Reusing the buffer
                needs the opposite order too: the old reads before the new writes. A second buffer
                does without that barrier, at the price of a little more shared memory.
            """,
            mistakes=[
                Mistake(
                    "Nothing stops a fast warp from writing the buffer for the second call while a "
                    "slow one still reads it for the first.",
                    (
                        "    cute.arch.sync_threads()  # Everyone has read the buffer, so it may "
                        "be written again.\n",
                        "",
                    ),
                ),
                Mistake(
                    "The barrier is inside the `if`, so only the winner's thread reaches it.",
                    (
                        "    cute.arch.sync_threads()  # Everyone",
                        "        cute.arch.sync_threads()  #",
                    ),
                ),
            ],
        ),
        cute_exercise(
            "transpose_without_conflicts",
            kind="budget",
            title="A transpose with no bank conflicts",
            statement="""
                `transpose` writes each tile into shared memory by rows and reads it back by
                columns, so that both its loads and its stores are coalesced. But each column lies
                in one bank. Change only `staging_layout`.

                Budget: no bank conflicts.
            """,
            answer=f"{FIRST}:transpose",
            writes=["staging_layout"],
            shows=["SIDE"],
            start=Mistake(
                "",
                (
                    "cute.make_composed_layout(cute.make_swizzle(5, 0, 5), 0, row_major)",
                    "row_major",
                ),
            ),
            cases=transposing_cases,
            reference=lambda x, _: x.T.contiguous(),
            budget=cute_checks.bank_conflicts(0),
            hints=(
                "Lesson 05 has two cures. Either will do.",
                "Pad each row by one element, or XOR the row's five bits into the column's five.",
                "`stride=(SIDE + 1, 1)`, or "
                "`cute.make_composed_layout(cute.make_swizzle(5, 0, 5), 0, row_major)`.",
            ),
            why="""
                The swizzle puts element (row, column) in bank `row ^ column`. Fix either one, and
                the other still runs through all 32 banks. The kernel did not change, because it
                names coordinates and never offsets. Padding works too, for 3% more memory.
            """,
            mistakes=[
                Mistake(
                    "Row-major has conflicts in its reads, and column-major in its writes. A step "
                    "along either mode must lead to another bank.",
                    code="""
                    @cute.jit
                    def staging_layout() -> cute.Layout:
                        return cute.make_layout((SIDE, SIDE), stride=(1, SIDE))
                    """,
                ),
                Mistake(
                    "Three bits spread a column over only 8 banks. There are 32: five bits.",
                    ("make_swizzle(5, 0, 5)", "make_swizzle(3, 0, 5)"),
                ),
            ],
        ),
        cute_exercise(
            "scan_a_warp",
            title="Running totals in five steps",
            statement="""
                Write `warp_scan`, which all 32 lanes call together. Lane i gets the sum of the
                counts of lanes 0 to i, its own included. Use shuffles, and no shared memory.
            """,
            answer=f"{SCANS}:running_totals",
            writes=["warp_scan"],
            forbids=[".SmemAllocator", ".alloc_smem"],
            cases=counting_cases,
            reference=lambda counts, _: counts.cumsum(1).int(),
            hints=(
                "Follow the picture in the lesson: add the lane 1 below, then 2 below, then 4.",
                "Every lane must take part in every shuffle, but a lane with nobody that far below "
                "must not add what it gets.",
                "In each step: `below = cute.arch.shuffle_sync_up(count, 1 << step)`, and then "
                "`if lane >= 1 << step: count += below`.",
            ),
            why="""
                Before step s, a lane holds the sum of the 2**s lanes that end with itself. The lane
                2**s below holds the 2**s before those, so adding it doubles the stretch. The
                shuffle stays outside the `if`, because it needs all 32 lanes.
            """,
            mistakes=[
                Mistake(
                    "A lane with nobody that far below gets its own value back, and must "
                    "not add it.",
                    ("if lane >= 1 << step:", "if lane >= 0:"),
                ),
                Mistake(
                    "The shuffle is inside the `if`, so the lowest lanes never take part in it.",
                    ("        below = cute.arch.shuffle_sync_up(count, 1 << step)\n", ""),
                    ("count += below", "count += cute.arch.shuffle_sync_up(count, 1 << step)"),
                ),
                Mistake(
                    "Lane `1 << step` does have a lane that far below it: lane 0.",
                    ("lane >= 1 << step", "lane > 1 << step"),
                ),
            ],
        ),
        cute_exercise(
            "pack_the_survivors",
            kind="budget",
            title="A slot for every survivor",
            statement="""
                Write `first_slot`, which all 128 threads call together. Each gets the sum of the
                counts of the threads before it, its own left out. `survivors_kernel` uses that to
                pack the columns of the scores that reach a bound, in order.

                Budget: one barrier.
            """,
            answer=f"{SCANS}:survivors",
            writes=["first_slot"],
            cases=survivor_cases,
            reference=surviving_columns,
            budget=cute_checks.barriers(1),
            hints=(
                "Those before you are the lower lanes of your warp, and all of the lower warps.",
                "After `warp_scan`, lane 31 holds its warp's total. It writes that to the buffer.",
                "After the barrier, start from `warp_scan(count) - count`, and add "
                "`reduction_buffer[earlier]` "
                "for `earlier in range(warp)`.",
            ),
            why="""
                Shuffles do the work inside each warp, so only four totals go through shared
                memory, and one barrier is enough. The slots follow the threads' order, so the
                survivors come out in index order on every run, which an atomic counter would not
                promise.
            """,
            mistakes=[
                Mistake(
                    "A thread's first slot comes before its own survivors: subtract its count.",
                    ("through_me - count", "through_me"),
                ),
                Mistake(
                    "The warp's total is in its last lane, not its first.",
                    ("lane == WARP - 1", "lane == 0"),
                ),
                Mistake(
                    "A warp reads the buffer before the others have written it: add a barrier.",
                    ("    cute.arch.sync_threads()\n", ""),
                ),
            ],
        ),
        cute_exercise(
            "argmax_from_a_blank_file",
            cute_checks.compilations(0),
            title="A whole kernel of your own",
            statement="""
                Write `argmax`, with a kernel and a launcher of your own design. `x` is a float32
                matrix of any shape, with no NaN. A row's elements lie side by side, but need
                not start on a multiple of 16 bytes. Of equal maxima, the first wins.

                Budget: `x` is read about once, by coalesced loads. After the first call, no shape
                makes it compile again.
            """,
            answer=f"{ARGMAX}:argmax",
            imports=[
                "import cutlass",
                "import cutlass.cute as cute",
                "from cuda.bindings.driver import CUstream",
                "from cutlass import Float32, Int32, Int64",
                "from cutlass.cute.runtime import from_dlpack",
            ],
            cases=argmax_cases,
            observe=after_a_warm_up,
            reference=lambda x, _: x.argmax(1),
            budget=cute_checks.sectors(argmax_sectors, "x"),
            hints=(
                "It is `warp_a_row` or `block_a_row` behind `add_bias`'s launcher, with a column "
                "travelling beside each maximum. Get one warp a row right first.",
                "Write one `@cute.jit` function that takes two (score, column) pairs and returns "
                "the better. The thread's loop, the butterfly and the last step can all use it.",
                "A pair is better if its score is greater, or equal with a lower column. Start "
                "from minus infinity and a column past the end, shuffle both halves of the pair, "
                "and have one thread store `Int64(column)`.",
            ),
            why="""
                With the column to break ties no two pairs are equal, so it does not matter in
                which order threads, lanes and warps combine them. The starting pair loses to every
                real one, which serves both the threads that get no column and a row of minus
                infinities. Lesson 16 packs such a pair into one integer.
            """,
            mistakes=[
                Mistake(
                    "Lanes meet in no particular order of columns, so a tie must compare them.",
                    ("rival > score or (rival == score and its_column < column)", "rival > score"),
                ),
                Mistake(
                    "Scores may all be negative, so the maximum starts from minus infinity.",
                    ("Float32(-Float32.inf)", "Float32(0)"),
                ),
                Mistake(
                    "Thread 0 reads the other warps' results before they are written.",
                    ("    cute.arch.sync_threads()\n", ""),
                ),
            ],
        ),
    ],
)
