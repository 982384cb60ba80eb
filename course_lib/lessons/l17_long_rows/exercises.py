"""The exercises of lesson 17."""

from course_lib.lessons.l17_long_rows.cases import (
    barriers_allowed,
    cluster_cases,
    dealing_cases,
    first_tile_columns,
    group_cases,
    leaving_cases,
    maxima_of,
    ordinary_launches,
    three_launch_cases,
    two_looks,
)
from course_lib.lessons.shared.ladder import PACKAGE
from course_lib.lessons.shared.ladder_cases import (
    HopperRunner,
    short_of_a_search,
    step_exercise,
    topk_exercise,
)
from course_lib.teaching import cute_checks
from course_lib.teaching.catalog import Budget, Exercise, Lesson, Mistake
from course_lib.teaching.kernel_checks.budgets import Meter

CLUSTERS, SECOND_LOOK = f"{PACKAGE}.clusters", f"{PACKAGE}.second_look"
LAST_BARRIER = "    sync_cluster()  # A block's shared memory vanishes when it ends.\n"
WAIT = "    if cutlass.const_expr(dependent):\n        cute_helpers.wait_for_earlier_kernels()\n"
READ_BOUND = "    bound = key_of(best_maxima[number, k - 1].bitcast(Int32), LARGEST)\n"


LESSON = Lesson(
    "17_long_rows",
    "Long rows",
    [
        Exercise(
            "sample_by_hand",
            kind="predict",
            title="How bold a bound?",
            statement="""
                A row in random order has 8 tiles, and k = 64. The bound is the `rank`-th best score
                of the first tile. For the first three answers, suppose that every tile is exactly
                typical. For the last, the bound *fails* if fewer than k scores of the row reach it.
                All four are whole numbers.
            """,
            answer=f"{__package__}.cases:sample_figures",
            hints=(
                "The sample is an eighth of the row, and so holds an eighth of anything.",
                "`rank` scores of the sample reach the bound, and as many in each other tile.",
                "The bound is too high only if it is itself one of the row's winners. Then so is "
                "every better score of the sample.",
            ),
            why="""
                Rank 64 cannot fail, but it lets through 512, which fills the list. Rank 8 would be
                just right on average, and so fail half the time. Rank 21 fails only if the sample
                holds 21 winners where 8 are expected, and costs about 168 survivors.
            """,
            mistakes=[
                Mistake(
                    "That many survive in the sample alone. The other seven tiles have their own.",
                    value={"survivors with rank 21": 21, "survivors with rank 64": 64},
                ),
                Mistake(
                    "A bound that is itself a winner already shuts out every winner below it.",
                    value={"fewest winners in the sample with which rank 21 can fail": 22},
                ),
                Mistake(
                    "With 9 winners in the sample, its 21st best is still no winner, so all 64 "
                    "winners reach it.",
                    value={"fewest winners in the sample with which rank 21 can fail": 9},
                ),
            ],
        ),
        step_exercise(
            "deal_the_row",
            title="A first tile that is a fair sample",
            statement="""
                Write `dealt_tile`. The row is cut into pieces of `PIECE` scores, and tile 0 gets
                pieces 0, `tiles`, 2 * `tiles` and so on, until it has `TILE` scores. Within the
                tile, the threads share them out just as `tile_for(TILE)` does.

                It takes one `cute.make_layout` and one `cute.composition`.
            """,
            answer=f"{PACKAGE}.benches:first_tile",
            writes=[f"{PACKAGE}.many_tiles:dealt_tile"],
            cases=dealing_cases,
            reference=first_tile_columns,
            hints=(
                "`tile_for(TILE)` maps (thread, value) to a position in the tile. You need a "
                "second layout, from that position to a column of the row.",
                "A position is (score in a piece, which piece). How far apart are the pieces?",
                "`pieces` has shape `(PIECE, TILE // PIECE)` and strides `(1, PIECE * tiles)`. "
                "In `cute.composition(a, b)`, b is applied first.",
            ),
            why="""
                One layout says who takes which position, and the other where the positions lie.
                Their composition is worked out while compiling, and no step of the kernel changes.
                A piece is one warp's request, so dealing costs not one extra sector.
            """,
            mistakes=[
                Mistake(
                    "That tile is the first 4,096 columns. Its pieces should be `tiles` apart.",
                    ("PIECE * tiles", "PIECE"),
                ),
                Mistake(
                    "`cute.composition(a, b)` applies b first, and (thread, value) comes first.",
                    ("(pieces, tile_for(TILE))", "(tile_for(TILE), pieces)"),
                ),
                Mistake(
                    "Strides count scores: `tiles` pieces on is `PIECE * tiles` columns on.",
                    ("(1, PIECE * tiles)", "(1, tiles)"),
                ),
            ],
        ),
        topk_exercise(
            "pool_the_survivors",
            HopperRunner(cute_checks.barriers(barriers_allowed)),
            title="Gather a cluster's survivors",
            statement="""
                Write `pool`, which the 128 threads of block 0 call together, between two cluster
                barriers. Each block has its count in `kept[0]`, and as many of its candidates as
                fit in `survivors`. `read_number` and `read_candidate` reach another block's copy
                of a shared array. Block 0's own survivors are already in place.

                `blocks` is known while compiling. A count may be more than `CAPACITY`. Add no
                barrier. A wrong total shows up as dozens of them, because `settle` starts a search.
            """,
            answer=f"{CLUSTERS}:cluster_a_row",
            writes=["pool"],
            shows=["read_number", "read_candidate"],
            cases=cluster_cases,
            hints=(
                "Keep a running `total`. It is where the next block's survivors begin.",
                "The threads share each copy: `range(thread(), count, THREADS)`. Stop at the end "
                "of the list, but add the whole count to the total.",
                "For each other block, copy `cutlass.min(count, CAPACITY - total)` candidates with "
                "`survivors[total + slot] = read_candidate(survivors, slot, block)`.",
            ),
            why="""
                Every thread works out the same totals, so they need no atomics and no barrier.
                As in lesson 16 the total may pass `CAPACITY`, and that is how `settle` learns that
                it must search. Reading all the counts first lets their journeys overlap.
            """,
            mistakes=[
                Mistake(
                    "The blocks' survivors may not all fit. Stop copying at the end of the list.",
                    ("cutlass.min(counts[block], CAPACITY - total)", "counts[block]"),
                ),
                Mistake(
                    "The list's last slot is never filled. It has room for exactly `CAPACITY`.",
                    ("CAPACITY - total)", "CAPACITY - 1 - total)"),
                ),
                Mistake(
                    "Return the true total, or an overflow goes unseen.",
                    ("return total", "return cutlass.min(total, CAPACITY)"),
                ),
                Mistake(
                    "Block 0's own survivors come first: do not write over them.",
                    ("total = counts[0]", "total = Int32(0)"),
                ),
            ],
        ),
        topk_exercise(
            "gone_too_soon",
            HopperRunner(),
            kind="bug",
            title="Reading from a block that has left",
            statement="""
                Every write in `cluster_kernel` has a barrier between it and the reads that follow.
                Still the kernel is wrong, in a way that a single block never could be. Fix it.

                Budget: an ordinary row needs no search, so `x` gets few requests.
            """,
            answer=f"{CLUSTERS}:cluster_a_row",
            writes=["cluster_kernel"],
            cases=leaving_cases,
            budget=cute_checks.requests(short_of_a_search, "x"),
            hints=(
                "What does block 1 do after the last *cluster* barrier? And block 0?",
                "Shared memory belongs to a block only while it runs.",
                "The barrier after the pooling must be a `sync_cluster()`.",
            ),
            why="""
                The other blocks have nothing left to do, so they end, and their shared memory can
                be given to a new block while block 0 is still copying from it. A cluster barrier
                holds them. It comes before the finish, which needs only block 0's own memory.
            """,
            mistakes=[
                Mistake(
                    "The other blocks may end while block 0 is still reading their memory.",
                    (LAST_BARRIER, "    cute.arch.sync_threads()  # The pool is complete.\n"),
                ),
                Mistake(
                    "A cluster barrier must be reached by every block, not only by block 0.",
                    (LAST_BARRIER, "        sync_cluster()\n"),
                ),
            ],
        ),
        step_exercise(
            "maximum_of_a_group",
            kind="budget",
            title="The first look",
            statement="""
                Write `write_maximum`, which the 32 lanes of a warp call together. Group g is the
                `GROUP` columns from `g * GROUP` on, and may hang over the row's end, or lie wholly
                past it. `load_tile` with `group_layout()` takes care of that. A NaN is the best
                score. `best_key(words, LARGEST)` is a lane's best key, `cute_helpers.warp_max` a
                warp's, and `bits_of(key, LARGEST)` turns it back into a score's bits.

                Budget: two requests for each group, and no barrier.
            """,
            answer=f"{SECOND_LOOK}:group_maxima",
            writes=["write_maximum"],
            shows=["group_layout"],
            cases=group_cases,
            reference=maxima_of,
            budget=cute_checks.requests(
                lambda _, maxima: 2 * maxima.shape[0] * maxima.shape[1], "x"
            ),
            hints=(
                "Three steps: load, find the warp's best key, and store it from one lane.",
                "`words = load_tile(row, group_layout(), group * GROUP)`.",
                "Under `if cute.arch.lane_idx() == 0:`, store "
                "`bits_of(key, LARGEST).bitcast(Float32)`. The warp's maximum stays outside it.",
            ),
            why="""
                No warp needs another, so there is no shared memory and no barrier, and the card can
                run as many of these warps as it has room for. The maxima are stored as scores, so
                that choosing the best of them is an ordinary top-k.
            """,
            mistakes=[
                Mistake(
                    "That is lane 0's best score. The other 31 lanes have scores too.",
                    ("cute_helpers.warp_max(best_key(words, LARGEST))", "best_key(words, LARGEST)"),
                ),
                Mistake(
                    "A negative score's key is not its bits. Convert it back with `bits_of`.",
                    ("bits_of(key, LARGEST).bitcast", "key.bitcast"),
                ),
                Mistake(
                    "Each of a block's four warps has a group of its own, and only the first has "
                    "a thread 0. Use `cute.arch.lane_idx()`.",
                    ("cute.arch.lane_idx() == 0", "thread() == 0"),
                ),
            ],
        ),
        topk_exercise(
            "early_start",
            HopperRunner(
                Budget("launches with no overlap", 1, Meter(ordinary_launches, itemised=False))
            ),
            kind="bug",
            title="A kernel that starts too early",
            statement="""
                `second_look_kernel` is a dependent launch, and it does wait for the kernels before
                it. But on a GPU it sometimes filters with the bound of the *previous call*. Fix it,
                and keep the launches dependent.

                Budget: an ordinary row needs no search, so `x` gets few requests.
            """,
            answer=f"{SECOND_LOOK}:dependent_launch",
            writes=["second_look_kernel"],
            cases=three_launch_cases,
            budget=cute_checks.requests(two_looks, "x"),
            hints=(
                "Which lines may run while the kernel that chooses the groups is still at work?",
                "Which of those lines reads global memory?",
                "`best_maxima` is the earlier kernel's output. Read it after the wait.",
            ),
            why="""
                Everything above the wait runs beside the earlier kernel, so it may only do
                arithmetic and prepare shared memory. A test that calls twice with the same input
                would never see this bug: the stale bound is then the right one.
            """,
            mistakes=[
                Mistake(
                    "The bound is read before the wait, when it may not have been written yet.",
                    (f"{WAIT}\n{READ_BOUND}", f"{READ_BOUND}{WAIT}\n"),
                ),
                Mistake(
                    "That ends the race by giving up the overlap. Keep `use_pdl`, and mend the "
                    "kernel.",
                    ("use_pdl=dependent", "use_pdl=False"),
                ),
                Mistake(
                    "A barrier waits for this block's threads, and not for another kernel.",
                    ("cute_helpers.wait_for_earlier_kernels()", "cute.arch.sync_threads()"),
                ),
            ],
        ),
    ],
)
