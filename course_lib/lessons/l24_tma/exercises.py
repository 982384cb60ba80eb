"""The exercises of lesson 24."""

from course_lib.lessons.l24_tma import cases
from course_lib.lessons.shared.gemm_cases import GEMM, compiled_to, gemm_exercise
from course_lib.teaching.catalog import Exercise, Lesson, Mistake
from course_lib.teaching.cute_checks import CuteRunner, HopperRunner, barriers


class TmaRunner(CuteRunner):
    """TMA is on every card since the H100."""

    capability = (9, 0)


ONLY_TMA = compiled_to(
    r"\b(ld|st)\.global|cp\.async\.c[ag]",
    "Threads of this kernel load or store global memory themselves. Leave both to TMA.",
    present=False,
)
WAITS_FOR_THE_STORE = compiled_to(
    r"(?s)cp\.async\.bulk\.commit_group.*cp\.async\.bulk\.wait_group(\.read)?\s+0",
    "A CTA must not end while TMA is still reading its shared memory. Commit the store, and wait "
    "for all groups.",
)
ON_WGMMA = compiled_to(r"wgmma\.mma_async", "This kernel has no `wgmma`: use `start_products`.")
SAME_PARITY = ("mbarrier_wait(full, step % 2)", "mbarrier_wait(full, 0)")
NO_WAIT = (
    "        warpgroup.wait_group(0)\n"
    "        cute.arch.sync_threads()  # both warpgroups have left the stage\n",
    "        cute.arch.sync_threads()\n    warpgroup.wait_group(0)\n",
)

LESSON = Lesson(
    "24_tma",
    "Copies that run themselves",
    [
        Exercise(
            "model_an_mbarrier",
            title="An mbarrier in Python",
            statement="""
                Write the four methods of `MBarrier`. The check plays a list of events, and shows
                which parities `try_wait` lets through at the start and after each.
            """,
            answer=f"{GEMM}.mbarrier:MBarrier",
            writes=[
                f"MBarrier.{name}"
                for name in ("arrive", "complete_tx", "end_phase_if_complete", "try_wait")
            ],
            cases=cases.histories,
            observe=cases.parities_let_through,
            hints=(
                "Either an arrival or the last bytes can be what ends a phase.",
                "A wait names the parity of the phase that it wants to see *ended*. It is held "
                "just while the current phase has that parity.",
                "When both counts are 0, add one to `phase` and set `missing_arrivals` back. "
                "`try_wait` is `self.phase % 2 != parity`.",
            ),
            why="""
                The bytes are announced by an arrival, so the phase cannot end before they are
                known, even if they land first. A new mbarrier lets parity 1 through, as if a
                phase -1 had just ended. The producer's first lap will rely on that.
            """,
            mistakes=[
                Mistake("A phase waits for its bytes too.", (" and self.missing_bytes == 0", "")),
                Mistake("A wait is held while its own phase is the current one.", ("!=", "==")),
                Mistake(
                    "Each phase needs all its arrivals anew.",
                    ("            self.missing_arrivals = self.arrivals\n", ""),
                ),
            ],
        ),
        gemm_exercise(
            "relu_by_tma",
            runner=TmaRunner(ONLY_TMA, WAITS_FOR_THE_STORE),
            title="There and back by TMA",
            statement="""
                Write `tma_relu`, and a kernel for it to launch on `stream`. A CTA loads a box by
                TMA, changes it in shared memory, and stores it by TMA. No thread may load or
                store global memory itself. You will need no predicate, though the matrix is not
                made of whole boxes.
            """,
            answer=f"{GEMM}.tma_relu:tma_relu",
            imports=[
                "import cutlass",
                "from cutlass import Float32, Int64",
                "from cutlass.cute.nvgpu import cpasync",
                "from cutlass.memory import SmemAllocator",
            ],
            cases=cases.relu_cases,
            reference=lambda x, _: x.relu(),
            hints=(
                "Start from the lesson's `fetch`. Make a second atom, for mY, from "
                "`CopyBulkTensorTileS2GOp()`, and partition for it in the same way.",
                "With a box of 32 x 32, a warp can take a row at a time: `sX[row, lane]`.",
                "After the threads' stores: `fence_proxy`, `sync_threads`, and then in warp 0 "
                "`cute.copy(store, tYsX, tYgY)`, the commit and the wait.",
            ),
            why="""
                Both tensor maps know the matrix's shape, so the load fills with zeros and the
                store leaves out what lies beyond it. The mbarrier orders TMA before the threads,
                and the fence and the barrier order the threads before TMA.
            """,
            mistakes=[
                Mistake(
                    "The box is read before it has landed. The first phase has parity 0.",
                    ("mbarrier_wait(full, 0)", "mbarrier_wait(full, 1)"),
                ),
                Mistake(
                    "The store may start only when every warp has written its part.",
                    ("    cute.arch.sync_threads()  # every warp has written its rows\n", ""),
                ),
                Mistake(
                    "Each thread that wrote the box needs a proxy fence before the barrier.",
                    ('    cute.arch.fence_proxy("async.shared", space="cta")\n', ""),
                ),
                Mistake(
                    "`cp_async_bulk_wait_group(n)` leaves n groups in flight, so n must be 0.",
                    ("wait_group(0, read=True)", "wait_group(1, read=True)"),
                ),
            ],
        ),
        gemm_exercise(
            "two_missing_waits",
            runner=HopperRunner(),
            kind="bug",
            title="Right for one step",
            statement="""
                This GEMM is right when K is 64. With more steps it has two faults, each a wait
                that does not wait for what it should. Mend both.
            """,
            answer=f"{GEMM}.one_stage:one_stage_gemm",
            writes=["one_stage_gemm_kernel"],
            start=Mistake("Two waits come too early or too late.", SAME_PARITY, NO_WAIT),
            cases=cases.one_stage_cases,
            hints=(
                "Two things here go on behind the threads' backs. For each, find the line that "
                "waits for it, and ask what that line does in step 1.",
                "Each step is one phase of `full`. And a barrier shows only that all threads have "
                "*started* their products.",
                "Wait for parity `step % 2`, and move `wait_group(0)` to just before the barrier.",
            ),
            why="""
                The stage changes hands twice a step. TMA hands it over by ending a phase, and the
                phases alternate. The tensor cores hand it back through `wait_group`, which tells
                only one warpgroup, so the barrier has to come after it.
            """,
            mistakes=[
                Mistake(
                    "Step s is phase s of the mbarrier, so the parity alternates.", SAME_PARITY
                ),
                Mistake("TMA overwrites the stage while `wgmma` is still reading it.", NO_WAIT),
            ],
        ),
        gemm_exercise(
            "producer_and_consumers",
            runner=HopperRunner(ON_WGMMA),
            title="A ring of stages",
            statement="""
                Write `specialised_gemm_kernel`. Warps 0 to 7 are the consumers, and warp 8 is the
                producer. `stages` is at least 2, and the last step may reach beyond K.

                Budget: one barrier in all, for the mbarriers' initialisation.
            """,
            answer=f"{GEMM}.specialised:specialised_gemm",
            writes=["specialised_gemm_kernel"],
            shows=["CONSUMER_WARPS"],
            cases=cases.ring_cases,
            budget=barriers(1),
            hints=(
                "Start from the kernel that you have just mended. Its loop becomes two loops, in "
                "the two branches of `if cute.arch.warp_idx() == CONSUMER_WARPS:`.",
                "`smem.allocate_array(Int64, stages)` gives a pointer, and `full + stage` is one "
                "mbarrier. Follow the lesson's table, with `wait_group(0)` and a release of the "
                "same step's stage at first.",
                "Then keep one group running: `wait_group(1)`, and if `step > 0`, one lane arrives "
                "at `empty + (step + stages - 1) % stages`. After the loop, `wait_group(0)`.",
            ),
            why="""
                Neither side can get a whole lap ahead of the other, so one bit is enough to tell
                laps apart. The consumers release a stage one step late, which keeps the tensor
                cores busy while they wait for the next. That is why one stage would deadlock.
            """,
            mistakes=[
                Mistake(
                    "After `wait_group(1)` this step's stage is still being read. Release the one "
                    "before it.",
                    ("(step + stages - 1) % stages", "stage"),
                ),
                Mistake(
                    "That releases the next stage, which nobody has read yet. Release the last.",
                    ("(step + stages - 1) % stages", "(step + 1) % stages"),
                ),
                Mistake(
                    "Nobody has released anything on the first lap, so the producer must wait for "
                    "the other parity.",
                    ("(lap + 1) % 2", "lap % 2"),
                ),
                Mistake(
                    "The last products are still running when the accumulators are read.",
                    ("        warpgroup.wait_group(0)\n", ""),
                ),
            ],
        ),
        gemm_exercise(
            "consume_a_pipeline",
            runner=HopperRunner(),
            title="The same in CUTLASS's words",
            statement="""
                Write `consume`, the consumers' mainloop in `HopperGemm`. It is called once for
                each of the CTA's tiles, and the ring carries on from one to the next. So the
                accumulators hold the last tile's sums, and no stage may be left unreleased.
            """,
            answer=f"{GEMM}.hopper:hopper_gemm",
            writes=["consume"],
            cases=cases.one_cta_three_tiles,
            hints=(
                "Translate your consumers' loop by the lesson's table. `read.index` is the stage.",
                "Releases lag one step behind reads, so they need a state of their own: "
                "`release = read.clone()`.",
                "Each step: `consumer_wait(read)`, `start_products`, `read.advance()`, "
                "`wait_group(1)`, and from the second step on `consumer_release(release)` and "
                "`release.advance()`. At the end, `wait_group(0)` and one more release.",
            ),
            why="""
                A state is only a stage and a parity, so it can run on across tiles. The last
                release comes before the epilogue: the producer then fills all four stages for the
                next tile while this one is being stored.
            """,
            mistakes=[
                Mistake("Each tile starts from zero.", ("    tCrC.fill(0.0)\n", "")),
                Mistake(
                    "The last stage is never released, so the producer waits for ever.",
                    ("    ring.consumer_release(release)\n    return read", "    return read"),
                ),
            ],
        ),
        Exercise(
            "read_a_hopper_gemm",
            kind="predict",
            title="Work out the example's numbers",
            statement="""
                NVIDIA's example is run on float16, with tiles of 128 x 256 x 64, two warpgroups
                and a cluster of 2 x 2 CTAs. A CTA may have 227 KiB of shared memory, of which it
                sets 1 KiB aside, and C reuses A's. The CTA at (m, n) in its cluster has rank m +
                2 n. Work out what the kernel does. Bit r of a mask stands for rank r.
            """,
            answer=f"{GEMM}.cluster_sums:cluster_sums",
            hints=(
                "A full mbarrier counts the bytes that land in its own CTA, whoever fetched them.",
                "CTAs with the same m need the same box of A, and those with the same n the same "
                "box of B. Each fetches half of each.",
                "A producer writes into its own CTA and two others, and must hear from every warp "
                "of all three.",
            ),
            why="""
                A stage is (128 + 256) x 64 x 2 bytes, which fits four times. Rank 1 is at (1, 0),
                and shares A with rank 3, at (1, 1). Multicast halves what is fetched, but not
                what lands. 256 threads share 128 x 256 sums: with one warpgroup they would not
                fit in registers.
            """,
            mistakes=[
                Mistake(
                    "The bytes that other CTAs send here count too.", value={"tx_count": 24576}
                ),
                Mistake(
                    "The CTA diagonally opposite shares neither box.",
                    value={"arrivals at each empty mbarrier": 32},
                ),
                Mistake("Those two CTAs share B.", value={"rank 1's mask for A": 3}),
            ],
        ),
    ],
)
