"""The exercises of lesson 23."""

from course_lib.lessons.l23_tensor_cores import cases
from course_lib.lessons.shared.gemm_cases import GEMM, compiled_to, gemm_exercise
from course_lib.teaching.catalog import Exercise, Lesson, Mistake
from course_lib.teaching.cute_checks import CuteRunner, bank_conflicts, barriers
from course_lib.teaching.triton_checks import TritonRunner

ON_TENSOR_CORES = compiled_to(
    r"\bmma\.sync", "This kernel has no `mma.sync`: multiply with `cute.gemm` and an MMA atom."
)
LOADS_AHEAD = compiled_to(
    r"cp\.async\.wait_group\s+[1-9]",
    "This kernel never leaves a group of copies in flight, so it is not yet a pipeline.",
)
WAIT = "        cute.arch.cp_async_wait_group(ahead - 1)"

LESSON = Lesson(
    "23_tensor_cores",
    "Tensor cores",
    [
        Exercise(
            "a_fragment_layout",
            title="Who holds A?",
            statement="""
                Write the thread-value layout of the atom's 16 x 16 tile of A. Lane 4 q + p holds
                eight values. Values 0 and 1 are in row q, columns 2 p and 2 p + 1. Values 2 and 3
                are eight rows below those. Values 4 to 7 are eight columns to the right of values
                0 to 3. The check shows one lane's values, as (row, column).
            """,
            answer=f"{GEMM}.fragments:a_fragment_layout",
            cases=lambda: [(lane,) for lane in range(32)],
            observe=cases.cells_of_a_lane,
            reference=cases.cells_by_the_manual,
            hints=(
                "The left half of A is laid out exactly as C is.",
                "Split the lane into (p, q) and the value into three bits. For each, ask how far "
                "one step moves: a row down is 1, and a column to the right is 16.",
                "The shape is `((4, 8), (2, 2, 2))`. The strides are C's, and one more for eight "
                "columns.",
            ),
            why="""
                Each stride is one sentence of the description. A is four 8 x 8 blocks, and a lane
                has one pair of neighbours in each: two bfloat16 numbers, which fill one register.
            """,
            mistakes=[
                Mistake("Values 2 and 3 go down, and not to the right.", ("8, 128", "128, 8")),
                Mistake(
                    "The first mode of a layout changes fastest, so p comes before q.",
                    ("(4, 8)", "(8, 4)"),
                    ("(32, 1)", "(1, 32)"),
                ),
            ],
        ),
        gemm_exercise(
            "gemm_from_a_blank_file",
            runner=CuteRunner(ON_TENSOR_CORES),
            title="A whole GEMM",
            statement="""
                Write `direct_gemm`, and a kernel for it to launch on `stream`. Give each CTA a
                tile of C, walk along K, and load the fragments straight from global memory. The
                tile and the number of warps are yours to choose, but the tensor cores must do the
                multiplying.
            """,
            answer=f"{GEMM}.direct:direct_gemm",
            imports=[
                "import cutlass",
                "from cutlass import BFloat16, Float32",
                "from cutlass.cute.nvgpu import warp",
            ],
            cases=cases.direct_cases,
            hints=(
                "It is `one_atom_kernel` with `local_tile` before it, and a loop round its copies "
                "and its `cute.gemm`.",
                "`cute.local_tile(mA, (64, 16), (m, None))` is (row, column, step). Partition "
                "that, and make the fragment from step 0: `tCgA[None, None, None, 0]`.",
                "Clear `tCrC` once, before the loop. For each k, `cute.autovec_copy(tCgA[None, "
                "None, None, k], tCrA)`, the same for B, and `cute.gemm`. Launch `tiled_mma.size` "
                "threads, and end with `tCgC.store(tCrC.load().to(BFloat16))`.",
            ),
            why="""
                The three partitions agree: whatever lane needs an element of A or B for its
                warp's atom is the lane that loads it. So the kernel has no index arithmetic at
                all. The sums stay in registers for the whole walk along K, and are rounded once.
            """,
            mistakes=[
                Mistake(
                    "B's rows are C's columns: take tile n.", ("16), (n, None)", "16), (0, None)")
                ),
                Mistake(
                    "A new fragment holds whatever its registers held. Clear the accumulators.",
                    ("    tCrC.fill(0.0)\n", ""),
                ),
                Mistake(
                    "Each step adds to the accumulators. Clear them only once, before the loop.",
                    ("        cute.gemm(", "        tCrC.fill(0.0)\n        cute.gemm("),
                ),
            ],
        ),
        gemm_exercise(
            "swizzle_for_ldmatrix",
            runner=CuteRunner(),
            kind="budget",
            title="A layout that suits both sides",
            statement="""
                `cp.async` writes a stage along its rows, and `ldmatrix` reads it down its
                columns. Lay it out so that neither waits at a bank. Each vector of 8 elements
                must stay in one piece, on a multiple of 16 bytes.

                Budget: no bank conflicts.
            """,
            answer=f"{GEMM}.staged:swizzled_gemm",
            writes=[f"{GEMM}.tiles:swizzled_stages"],
            start=Mistake(
                "Every row starts in bank 0, so the eight that `ldmatrix` reads together queue.",
                (
                    "cute.make_composed_layout(cute.make_swizzle(3, 3, 3), 0, eight_rows)",
                    "eight_rows",
                ),
            ),
            cases=cases.staged_cases,
            budget=bank_conflicts(0),
            hints=(
                "An offset in `eight_rows` has nine bits. Which say the element of a vector, which "
                "the vector, and which the row?",
                "Leave the lowest three bits alone, and XOR the row into the vector's number.",
                "`cute.make_composed_layout(cute.make_swizzle(bits, base, shift), 0, eight_rows)`, "
                "where each of the three counts one of those groups of bits.",
            ),
            why="""
                Vector v of row r moves to place v ^ r. A row still has all eight places, so
                writing is as good as before, and now a column has all eight too. Padding each row
                by a vector also works, for an eighth more memory. Lesson 24's hardware knows only
                the swizzle.
            """,
            mistakes=[
                Mistake(
                    "Two bits spread eight rows over only four places.", ("(3, 3, 3)", "(2, 3, 3)")
                ),
                Mistake(
                    "One bit gives eight rows only two places to go.",
                    ("(3, 3, 3)", "(1, 3, 3)"),
                ),
            ],
        ),
        gemm_exercise(
            "pipeline_the_mainloop",
            runner=CuteRunner(ON_TENSOR_CORES, LOADS_AHEAD, bank_conflicts(0)),
            title="Load ahead",
            statement="""
                Write `pipelined_gemm_kernel`, for any `tiling` of three or more stages. There may
                be fewer steps than stages.

                Budget: one barrier a step besides those of `store_tile`, no bank conflicts, and
                copies that are still in flight while a stage is multiplied.
            """,
            answer=f"{GEMM}.pipelined:pipelined_gemm",
            writes=["pipelined_gemm_kernel"],
            cases=cases.pipelined_cases,
            budget=barriers(cases.a_barrier_a_step),
            hints=(
                "Everything above the loop is as in `staged_gemm_kernel`. Step s lives in stage "
                "`s % tiling.stages`.",
                "With `ahead = tiling.stages - 1`, start that many steps before the loop, a group "
                "each. At the top of the loop `ahead` groups are open, and you need the oldest.",
                "In the loop: `cp_async_wait_group(ahead - 1)`, the barrier, the copies of step "
                "`step + ahead` if there is one, a commit whether or not there is, and "
                "`multiply_stage`.",
            ),
            why="""
                The one barrier does both of the old ones' jobs. Every thread reaches it after its
                own copies for this step have landed, and after it has finished multiplying the
                last step. So beyond it this stage may be read, and the last one may be
                overwritten.
            """,
            mistakes=[
                Mistake(
                    "That leaves this step's own group in flight: wait for one more.",
                    (WAIT, WAIT.replace(" - 1", "")),
                ),
                Mistake(
                    "Near the end there is nothing to copy, but commit all the same. Otherwise the "
                    "wait lets the last real groups stay in flight.",
                    (
                        "cute.arch.cp_async_commit_group()  #",
                        "    cute.arch.cp_async_commit_group()  #",
                    ),
                ),
                Mistake(
                    "There may be fewer steps than stages: guard the first copies too.",
                    ("if step < steps:", "if step < ahead:"),
                ),
            ],
        ),
        gemm_exercise(
            "maxima_in_the_epilogue",
            runner=CuteRunner(),
            title="Keep only the best",
            statement="""
                The kernel has multiplied a tile of queries by a tile of candidates. Write its
                epilogue, `store_maxima`. `valid` may be anything: where no column counts, the
                maximum is minus infinity.

                Budget: no barriers.
            """,
            answer=f"{GEMM}.epilogue:best_scores",
            writes=["store_maxima"],
            shows=["TILE"],
            cases=cases.score_cases,
            reference=cases.tile_maxima,
            budget=barriers(0),
            hints=(
                "`thr_mma.partition_C(cute.make_identity_tensor((TILE, TILE)))` has the (row, "
                "column) of each accumulator, at the same index as `tCrC` has its value.",
                "`tCrC[(j, i), 0, atom]` is in the thread's row i, of two. For each i, take the "
                "maximum over j and the atoms, in `range_constexpr` loops, and then over the quad.",
                "Lanes `lane ^ 1` and `lane ^ 2` are in your quad: two `shuffle_sync_bfly` steps, "
                "outside any `if`. Then let one lane of the four store.",
            ),
            why="""
                A row of the tile lies in one quad, 16 columns to a lane, so two shuffles finish
                it. The bias is seen as a matrix whose rows are 0 apart, and cut up exactly as C
                is. The tile's 4,096 scores never leave the registers, and 64 numbers are stored.
            """,
            mistakes=[
                Mistake(
                    "Column `valid` is the first that does not count.", ("< valid", "<= valid")
                ),
                Mistake(
                    "A row is spread over four lanes, which takes two shuffles.",
                    ("(best, 2)", "(best, 1)"),
                ),
                Mistake("The bias belongs to the column, not the row.", ("=(0, 1)", "=(1, 0)")),
            ],
        ),
        gemm_exercise(
            "gemm_in_triton",
            runner=TritonRunner(),
            title="The same in Triton",
            statement="""
                Write `dot_gemm_kernel`. A is (M, K) and B is (N, K), and none of the three sizes
                need be a multiple of its tile. Add up in float32.
            """,
            answer=f"{GEMM}.in_triton:dot_gemm",
            writes=["dot_gemm_kernel"],
            cases=cases.ragged_cases,
            hints=(
                "Start from `tl.zeros((TILE_M, TILE_N), tl.float32)`, and loop over K.",
                "`tl.dot` wants its second tile as (TILE_K, TILE_N). Load B's that way round, or "
                "load it as A's is and use `.T`.",
                "Mask both loads in both directions, with `other=0.0`, and `c = tl.dot(a, b, c)`. "
                "Mask the store by M and N.",
            ),
            why="""
                Zeros beyond K add nothing to a sum, and whatever is computed beyond M or N is
                never stored. So the edges cost three masks, and the loop has no special last
                step.
            """,
            mistakes=[
                Mistake(
                    "Each step must add to the sums so far.", ("tl.dot(a, b, c)", "tl.dot(a, b)")
                ),
                Mistake(
                    "The last step runs past the end of A's rows: mask by K too.",
                    ("(rows < M) & (k[None, :] < K)", "rows < M"),
                ),
            ],
        ),
    ],
)
