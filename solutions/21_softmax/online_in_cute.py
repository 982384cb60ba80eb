"""Online softmax in the CuTe DSL (solution)

The merge is used at two levels: between a thread's tiles, and then between all the
threads. Only the second needs barriers, so there are two for a row of any length, and
until then no warp waits for another's loads.
"""

import operator

import cutlass
import cutlass.cute as cute
import torch
from cuda.bindings.driver import CUstream
from cutlass import Constexpr, Float32, Int32

THREADS = 256


_ONLINE_VALUES = 16  # loads that a thread has in flight, when a row is too long to hold


@cute.jit
def _my_part(gRow: cute.Tensor, values: Constexpr, tile: Int32) -> cute.Tensor:
    """This thread's elements of one tile of a row. Neighbouring threads get neighbours."""
    gTile = cute.local_tile(gRow, (THREADS * values,), (tile,))
    tv = cute.make_layout((THREADS, values))
    return cute.composition(gTile, tv)[cute.arch.thread_idx()[0], None]


@cute.jit
def _load(
    gRow: cute.Tensor, values: Constexpr, other: Constexpr, tile: Int32 = 0
) -> cute.TensorSSA:
    """This thread's part as float32, with `other` for whatever is past the row's end."""
    tXgX = _my_part(gRow, values, tile)
    tXcX = _my_part(cute.make_identity_tensor(gRow.shape), values, tile)
    tXrX = cute.make_fragment_like(tXgX)
    tXrX.fill(other)
    for v in cutlass.range_constexpr(values):
        if cute.elem_less(tXcX[v], gRow.shape):
            tXrX[v] = tXgX[v]
    return tXrX.load().to(Float32)


@cute.jit
def _store(gRow: cute.Tensor, values: Constexpr, result: cute.TensorSSA, tile: Int32 = 0) -> None:
    """Write this thread's part, as far as the row goes."""
    tXgY = _my_part(gRow, values, tile)
    tXcY = _my_part(cute.make_identity_tensor(gRow.shape), values, tile)
    tXrY = cute.make_fragment_like(tXgY)
    tXrY.store(result.to(gRow.element_type))
    for v in cutlass.range_constexpr(values):
        if cute.elem_less(tXcY[v], gRow.shape):
            tXgY[v] = tXrY[v]


@cute.jit
def _block_reduce(value: Float32, op: Constexpr, sBuffer: cute.Tensor) -> Float32:
    """Every thread's `value`, combined by `op`. Give each call a buffer of its own."""
    lane, warp = cute.arch.lane_idx(), cute.arch.warp_idx()
    value = cute.arch.warp_reduction(value, op)
    if lane == 0:
        sBuffer[warp] = value
    cute.arch.sync_threads()
    value = sBuffer[0]
    for slot in cutlass.range_constexpr(1, cute.size(sBuffer)):
        value = op(value, sBuffer[slot])
    return value


@cute.jit
def _two_buffers() -> tuple:
    sBoth = cutlass.memory.SmemAllocator().allocate_tensor(
        Float32, cute.make_layout((THREADS // 32, 2))
    )
    return sBoth[None, 0], sBoth[None, 1]


@cute.jit
def _sum(x: cute.TensorSSA) -> Float32:
    return x.reduce(cute.ReductionOp.ADD, 0.0, 0)


@cute.kernel
def online_cute_kernel(mX: cute.Tensor, mY: cute.Tensor) -> None:
    """Block r, of `THREADS` threads, writes the softmax of row r."""
    row, _, _ = cute.arch.block_idx()
    sMaxima, sTotals = _two_buffers()
    tiles = cute.ceil_div(mX.shape[1], THREADS * _ONLINE_VALUES)

    # The lowest finite float stands in for minus infinity, so no difference is ever NaN.
    maximum, total = Float32(torch.finfo(torch.float32).min), Float32(0)
    for tile in range(tiles):
        logits = _load(mX[row, None], _ONLINE_VALUES, -Float32.inf, tile)
        higher = logits.reduce(cute.ReductionOp.MAX, maximum, 0)
        total *= cute.math.exp(maximum - higher, fastmath=True)
        total += _sum(cute.math.exp(logits - higher, fastmath=True))
        maximum = higher

    row_maximum = _block_reduce(maximum, cute.arch.fmax, sMaxima)
    total *= cute.math.exp(maximum - row_maximum, fastmath=True)
    scale = 1.0 / _block_reduce(total, operator.add, sTotals)

    for tile in range(tiles):
        again = _load(mX[row, None], _ONLINE_VALUES, 0.0, tile)
        weights = cute.math.exp(again - row_maximum, fastmath=True)
        _store(mY[row, None], _ONLINE_VALUES, weights * scale, tile)


@cute.jit
def online_in_cute(mX: cute.Tensor, mY: cute.Tensor, stream: CUstream) -> None:
    """Fill `mY` with the softmax of each row of `mX`. Both are float32."""
    grid = (mX.shape[0], 1, 1)
    online_cute_kernel(mX, mY).launch(grid=grid, block=(THREADS, 1, 1), stream=stream)
