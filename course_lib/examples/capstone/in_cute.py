"""Top-k in one CuTe launch, a block to a row, from the library's own steps."""

import cutlass
import cutlass.cute as cute
import torch
from cuda.bindings.driver import CUstream
from cutlass import Boolean, Int32, Int64

from course_lib.topk.cute_backend import retry, rules, team
from course_lib.topk.cute_backend.backend import card_of
from course_lib.topk.cute_backend.bound import find_bound
from course_lib.topk.cute_backend.finish import clear_counts, sort_into_bins, write_ranked
from course_lib.topk.cute_backend.rows import Answer, Row, answer_at, row_at
from course_lib.topk.cute_backend.survivors import Found, keep_survivors, pool, start_pass
from course_lib.topk.cute_backend.tiles import Tiles, deal
from course_lib.topk.cute_backend.variants import Select
from course_lib.topk.cute_backend.windows import Window, window
from course_lib.topk.cute_helpers import floor_of, pack
from course_lib.topk.formats import BF16, FP16, FP32, Order


@cute.jit
def first_pass(
    row: Row, tiles: Tiles, rank: Int32, shared: team.Shared, config: cutlass.Constexpr[Select]
) -> Found:
    """Bound and filter: read the row once, and keep in `shared` what reaches the bound.

    The bound is the key that `rank` of the first tile's maxima reach. A `rank` of 0 says that the
    row is too short to need one.
    """
    words = start_pass(tiles, row, shared, config)
    bound = Int32(1 - config.order.format.infinity)  # just above the padding
    if rank > 0:
        bound = cutlass.max(bound, find_bound(words, rank, shared, config)[0])
    else:
        team.sync_block(config)

    span = Window(floor_of(bound), Int64(0), Int32(0))
    keep_survivors(words, tiles, row, span, False, shared, config)
    clear_counts(shared)
    return pool(bound, Boolean(False), shared, config)


@cute.jit
def finish_row(
    found: Found,
    answer: Answer,
    row: Row,
    tiles: Tiles,
    shared: team.Shared,
    config: cutlass.Constexpr[Select],
) -> None:
    """Write the row's `answer.k` best, best first, however many the first pass has `found`."""
    span, inside = Window(Int64(0), Int64(0), Int32(0)), Int32(0)
    while inside < answer.k:
        if found.total <= shared.capacity:
            best = pack(cutlass.max(found.best, found.low), 0)
            span = window(floor_of(found.low), best, config.bins)
            inside = sort_into_bins(found.total, row, span, shared, config)
        if inside < answer.k:
            found = retry.search(found, answer.k, tiles, row, shared, config)
    write_ranked(answer, Boolean(True), inside, row, span, shared, config)


@cute.kernel
def topk_kernel(
    x: Int64,
    values: Int64,
    indices: Int64,
    stride: Int64,
    n: Int32,
    k: Int32,
    tile_count: Int32,
    rank: Int32,
    capacity: Int32,
    config: cutlass.Constexpr[Select],
) -> None:
    """Block b serves row b. The first three arguments are addresses, and `stride` is in bytes."""
    number = Int32(cute.arch.block_idx()[0])
    row = row_at(x, stride, number, n, config.order)
    answer = answer_at(values, indices, number, k, config.order)
    tiles, shared = deal(tile_count, Int64(0), k, config), team.carve(config, capacity)
    finish_row(first_pass(row, tiles, rank, shared, config), answer, row, tiles, shared, config)


def this_card() -> rules.Card:
    """The current GPU, whose shared memory limits a block. With none, an H100."""
    if not torch.cuda.is_available():
        return rules.H100
    return card_of(torch.device("cuda", torch.cuda.current_device()))


def plan(x: cute.Tensor, k: int, largest: bool) -> tuple[Select, int, int, int]:
    """The library's choices for a card with no clusters: a config, tiles, rank and capacity."""
    formats = {cutlass.Float32: FP32, cutlass.BFloat16: BF16, cutlass.Float16: FP16}
    (rows, n), order = x.shape, Order(formats[x.element_type], largest)
    card = this_card()._replace(clusters=False)
    config = rules.team_for(rows, n // order.per_vector, k, order, card)
    step = rules.select_step(config, n, k, True, rules.room_for(rows, config, card))
    tiles, rank, capacity = step.numbers[-3:]
    return config, tiles, rank, capacity


@cute.jit
def cute_topk(
    x: cute.Tensor,
    values: cute.Tensor,
    indices: cute.Tensor,
    largest: cutlass.Constexpr[bool],
    stream: CUstream,
) -> None:
    """Fill the (rows, k) `values` and `indices` with the best of each row of `x`."""
    (rows, n), k = x.shape, values.shape[1]
    config, tiles, rank, capacity = plan(x, k, largest)
    addresses = [Int64(tensor.iterator.toint()) for tensor in (x, values, indices)]
    numbers = [Int32(number) for number in (n, k, tiles, rank, capacity)]
    topk_kernel(*addresses, Int64(x.stride[0] * config.order.size), *numbers, config).launch(
        grid=[rows, 1, 1],
        block=[config.threads, 1, 1],
        smem=team.shared_bytes(config, capacity),
        min_blocks_per_mp=1024 // config.threads,  # which leaves each thread 64 registers
        preferred_smem_carveout=100,
        stream=stream,
    )
