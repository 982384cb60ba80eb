"""The select kernel, stopped after one of its steps: a profile by subtraction."""

import cutlass
import cutlass.cute as cute
from cuda.bindings.driver import CUstream
from cutlass import Int32, Int64

from course_lib.topk.cute_backend.kernels.rows import matrix, row_of, score_type
from course_lib.topk.cute_backend.kernels.select import cluster, load
from course_lib.topk.cute_backend.kernels.select.bound import find_bound
from course_lib.topk.cute_backend.kernels.select.filter import keep_survivors
from course_lib.topk.cute_backend.kernels.select.storage import Shared, shared_bytes
from course_lib.topk.cute_backend.kernels.select.survivors import SurvivorList
from course_lib.topk.cute_backend.kernels.select.team import team_number
from course_lib.topk.cute_backend.kernels.select.tiles import partition
from course_lib.topk.cute_backend.variants import Select
from course_lib.topk.cute_helpers.threads import wait_for_input

Stop = tuple[Select, int]  # a variant with one team to a block, and how many steps it takes


@cute.kernel
def first_steps(
    mX: cute.Tensor, mSink: cute.Tensor, rank: Int32, capacity: Int32, stop: cutlass.Constexpr[Stop]
) -> None:
    config, steps = stop
    wait_for_input(config.dependent)
    if cutlass.const_expr(steps >= 1):
        smem = Shared(config, capacity)
        cluster.open_mbarriers(smem, config)
        row = row_of(mX[team_number(config), None], config.order, config.alignment)
        tiles = partition(row, Int32(1), mSink, smem, config)
        tXrX = load.first_tile(tiles, smem, config)
        result = tXrX[0]
        if cutlass.const_expr(steps >= 2):
            bound = find_bound(tXrX, rank, smem, config)
            result = bound.key
        if cutlass.const_expr(steps >= 3):
            result = keep_survivors(tXrX, bound, tiles, SurvivorList(smem), config).total
        if result == -1:  # It never is. But the compiler would delete work that nothing needs.
            mSink[0] = result


@cute.jit
def launch(
    scores: Int64, sink: Int64, rows: Int32, length: Int32, rank: Int32, capacity: Int32,
    stream: CUstream, stop: cutlass.Constexpr[Stop],
) -> None:  # fmt: skip
    """For rows of one tile. Everything about the launch is as the library has it."""
    config = stop[0]
    mX, mSink = (
        matrix(score_type(config.order), scores, (rows, length)),
        matrix(Int32, sink, (1, 1)),
    )
    first_steps(mX, mSink, rank, capacity, stop).launch(
        grid=[rows * config.blocks, 1, 1],
        block=[config.threads, 1, 1],
        cluster=[config.blocks, 1, 1] if cutlass.const_expr(config.blocks > 1) else None,
        smem=shared_bytes(config, capacity),
        min_blocks_per_mp=1024 // config.threads,
        preferred_smem_carveout=100,
        use_pdl=config.dependent,
        stream=stream,
    )
