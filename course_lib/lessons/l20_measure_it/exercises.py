"""The exercises of lesson 20."""

from course_lib.lessons.l20_measure_it import cases
from course_lib.teaching import cute_checks
from course_lib.teaching.catalog import Exercise, Lesson, Mistake
from course_lib.teaching.checking.runner import TorchRunner
from course_lib.teaching.cute_checks import CuteRunner
from course_lib.teaching.triton_checks import (
    TritonRunner,
    close_tensors,
    describe_case,
    passes,
    same_tensors,
)

HOME = "course_lib.examples.measuring"
INDEXED = Mistake(
    "An index of `rVotes` is known only at run time, as `label` is, or the counter of a plain "
    "`range`. So `rVotes` is in local memory.",
    (
        "for each in cutlass.range_constexpr(LABELS):\n"
        "                rVotes[each] += Int32(label == each)",
        "rVotes[label] += 1",
    ),
)

LEAST_TIME = Exercise(
    "least_time",
    title="Find the floor",
    statement="""
        A kernel reads and writes these numbers of bytes, and does this many flops. Return the
        least microseconds that it can take on `card`, and which limit sets them. `card` has
        `bytes_per_second` and `flops_per_second`.
    """,
    answer=f"{HOME}.roofline:least_time",
    cases=cases.workloads,
    same=cases.same_floor,
    hints=(
        "Work out two times: one as if the kernel only moved bytes, one as if it only computed.",
        "Reads and writes share the same wires. Moving and computing happen at the same time.",
        "`1e6 * (read + written) / card.bytes_per_second` against `1e6 * flops / "
        "card.flops_per_second`: return the greater, with its name.",
    ),
    why="""
        While some warps wait for memory, others compute, so at best the shorter job hides
        entirely behind the longer. No kernel can do better, and a good one comes within a fifth.
    """,
    mistakes=[
        Mistake("Writes take the memory's time too.", ("(read + written)", "read")),
        Mistake(
            "The two overlap, so the floor is the greater and not the sum.",
            ('(moving, "memory") if', '(moving + computing, "memory") if'),
        ),
    ],
)

REMOVE_THE_SPILL = Exercise(
    "remove_the_spill",
    kind="budget",
    title="Count votes in registers",
    statement="""
        Several models each give every pixel one of 8 labels. This kernel counts the votes for
        each label, and is right.

        Budget: no local memory.
    """,
    answer=f"{HOME}.in_cute:count_votes",
    writes=["votes_kernel"],
    start=INDEXED,
    runner=CuteRunner(cute_checks.sectors(lambda x, _: len(x) * (x.shape[1] // 6 + 2), "mLabels")),
    cases=cases.ballots,
    reference=cases.tallied,
    same=same_tensors,
    describe=describe_case,
    budget=cute_checks.spills(),
    hints=(
        "Which line picks an element of `rVotes` by a number that the compiler does not know?",
        "Eight additions to known registers cost less than one to an unknown address.",
        "In a `cutlass.range_constexpr(LABELS)` loop, add `Int32(label == each)` to every counter.",
    ),
    why="""
        Every counter is offered the vote, and only one takes it. That is eight times the
        arithmetic, which a memory-bound kernel has to spare, and every index is a constant. With
        hundreds of labels it would not pay, and the counters would go in shared memory.
    """,
    mistakes=[
        INDEXED,
        Mistake("A vote adds 1 to the count so far.", ("rVotes[each] += ", "rVotes[each] = ")),
    ],
)

BLOCKS_ON_AN_SM = Exercise(
    "blocks_on_an_sm",
    title="How many blocks fit?",
    statement="""
        Return how many blocks of `threads` threads an H100's SM holds at once, if each thread
        has `registers` and each block `shared_bytes`. Follow the lesson's table. This is the
        function that the simulator's occupancy comes from.
    """,
    answer="course_lib.teaching.simulator.binary:resident_blocks",
    shows=["SM_PARTS", "SM_SHARED_BYTES", "REGISTER_STEP"],
    runner=TorchRunner(),
    cases=cases.blocks,
    hints=(
        "Work out how many blocks each of the three rows allows, and take the least.",
        "For the registers, first find how many whole warps fit in one part, then in all four.",
        "`warps = min(64, 16384 // (32 * rounded_registers) * 4)`. The answer is the least of 32, "
        "`warps // warps_in_a_block` and `228 * 1024 // (rounded_bytes + 1024)`.",
    ),
    why="""
        Everything is handed out whole: warps to a part, and blocks to the SM. So occupancy falls
        in steps, and one register more, 33 for 32, can cost a quarter of the warps.
    """,
    mistakes=[
        Mistake(
            "A thread's registers are rounded up to a multiple of 8.",
            ("_round_up(max(registers, 1), REGISTER_STEP)", "registers"),
        ),
        Mistake(
            "A warp cannot take its registers from two parts, so divide before you multiply.",
            ("REGISTERS_A_PART // a_warp * SM_PARTS", "REGISTERS_A_PART * SM_PARTS // a_warp"),
        ),
        Mistake("However small they are, only 32 blocks fit.", ("min(MOST_BLOCKS, ", "min(")),
    ],
)

READ_THE_REPORT = Exercise(
    "read_the_report",
    kind="predict",
    title="Follow the bytes",
    statement="""
        Answer from the profiler's metrics in the lesson. Count in whole images of 268 MB, and
        round to the nearest.
    """,
    answer=f"{cases.__name__}:from_the_report",
    hints=(
        "Lines that start with `dram` count bytes. Those with `sectors` in them count sectors.",
        "A sector is 32 bytes. `op_st` means stores, and `op_ld` loads.",
        "Add DRAM's reads to its writes for each kernel, and divide by 268 million.",
    ),
    why="""
        The general kernel stores a whole copy of the image to local memory, and loads it back.
        An SM's 2,048 threads spill 512 KB between them, which is more than its cache holds, and
        all the SMs together overflow the L2 too. So the copy goes to DRAM and back: four images
        move in place of two, at the same speed, and that is the factor of two in the time.
    """,
    mistakes=[
        Mistake("That line counts sectors, and each has 32 bytes.", value={cases.SPILLED: 0}),
        Mistake(
            "Writes cross the same wires as reads: add the two.",
            value={
                "images that the general kernel moves to or from DRAM": 2,
                "images that the fixed kernel moves to or from DRAM": 1,
            },
        ),
    ],
)

WIDE_NORM = Exercise(
    "wide_norm",
    title="A norm of 256 channels, from a blank file",
    statement="""
        Write the launcher and its kernel. `mX` is a row-major float32 matrix with 256 rows and
        any number of columns. Its shape is static. Launch on `stream`, so that it can be timed.

        Budget: one coalesced pass over `mX`, at most 64 registers, and no local memory.
    """,
    answer=f"{HOME}.in_cute:wide_norm",
    runner=CuteRunner(cute_checks.spills(), cute_checks.registers(64)),
    cases=cases.wide_images,
    reference=cases.normed,
    same=close_tensors,
    describe=describe_case,
    budget=cute_checks.sectors(cases.one_pass, "mX"),
    hints=(
        "A block of 8 warps can take 32 pixels: a lane to a pixel, and 32 channels to a warp.",
        "Each thread stores its own sum of squares in a (32, 8) shared tensor. After a barrier, it "
        "adds up the 8 for its pixel. A thread past the last pixel must reach the barrier too.",
        "Launch with `block=(32, 8, 1)`, so that `thread_idx()` is (lane, warp, 0). A thread's "
        "channels are `cute.local_tile(mX[None, pixel], (32,), (warp,))`.",
    ),
    why="""
        The block as a whole holds the tile, 32 numbers to a thread, so nothing is read twice and
        nothing spills. Only one number for each thread goes through shared memory, and since the
        lane is its first mode, each request meets 32 different banks.
    """,
    mistakes=[
        Mistake(
            "A warp may read the others' sums before they are there. That takes a barrier.",
            ("    cute.arch.sync_threads()\n", ""),
        ),
        Mistake("That is the root of the sum, not of the mean.", ("squares / channels", "squares")),
    ],
)

TRITON_NORM = Exercise(
    "triton_norm",
    title="The same in Triton, from a blank file",
    statement="""
        Write the launcher and its kernel. `x` is a contiguous float32 matrix of up to 1,024
        rows, which need not be a power of two. A program takes `block` columns. Pass
        `num_warps=num_warps` in the launch.

        Budget: one pass over `x`.
    """,
    answer=f"{HOME}.in_triton:triton_norm",
    runner=TritonRunner(),
    cases=cases.images,
    reference=cases.normed,
    same=close_tensors,
    describe=describe_case,
    budget=passes(1),
    hints=(
        "Load a 2-D tile, as in lesson 10. Its height is `triton.next_power_of_2(channels)`.",
        "Mask both axes, and fill with 0, which adds nothing to a sum of squares. Divide by the "
        "real number of channels.",
        "`scale = tl.rsqrt(tl.sum(tile * tile, axis=0, keep_dims=True) / channels)`, and store "
        "`tile * scale` under the same mask. Pass `num_warps=num_warps` to the launch.",
    ),
    why="""
        The tile stays in registers between the sum and the store. The compiler writes what you
        wrote by hand in the CuTe DSL: partial sums, shared memory and a barrier.
    """,
    mistakes=[
        Mistake("The padding is no channel: divide by `channels`.", ("/ channels", "/ CHANNELS")),
        Mistake(
            "The last program's columns may be past the edge too.",
            ("(c < channels) & (pixel < pixels)", "c < channels"),
        ),
    ],
)

LESSON = Lesson(
    "20_measure_it",
    "Measure it",
    [LEAST_TIME, REMOVE_THE_SPILL, BLOCKS_ON_AN_SM, READ_THE_REPORT, WIDE_NORM, TRITON_NORM],
    opens="Part 5: kernels at work",
)
