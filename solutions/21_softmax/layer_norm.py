"""Layer norm, from a blank file (solution)

Softmax's padding stayed harmless by luck: minus infinity became 0 just when a sum needed
it. Here no one value suits both reductions, so the predicate is used again. Every block
reads the same weights and biases, so those come from the cache and cost little.
"""

import operator

import cutlass
import cutlass.cute as cute
import torch
from cuda.bindings.driver import CUstream
from cutlass import Constexpr, Float32, Int32
from cutlass.cute.runtime import from_dlpack

THREADS = 256


_compiled: dict = {}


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


def _launch(kernel: object, *tensors: torch.Tensor) -> None:
    """Give each row of the first tensor a block. Compile once for each dtype and fragment size."""
    values = 1 << ((tensors[0].shape[1] - 1) // THREADS).bit_length()
    wrapped = [from_dlpack(t.detach()).mark_layout_dynamic(t.dim() - 1) for t in tensors]
    stream = CUstream(torch.cuda.current_stream().cuda_stream)
    key = (kernel, values, *(t.dtype for t in tensors))
    if key not in _compiled:
        _compiled[key] = cute.compile(_block_a_row, kernel, values, wrapped, stream)
    _compiled[key](wrapped, stream)


@cute.jit
def _block_a_row(kernel: Constexpr, values: Constexpr, tensors: list, stream: CUstream) -> None:
    grid = (tensors[0].shape[0], 1, 1)
    kernel(*tensors, values).launch(grid=grid, block=(THREADS, 1, 1), stream=stream)


@cute.kernel
def _layer_norm_kernel(
    mX: cute.Tensor, mWeight: cute.Tensor, mBias: cute.Tensor, mY: cute.Tensor, values: Constexpr
) -> None:
    row, _, _ = cute.arch.block_idx()
    sSums, sSquares = _two_buffers()
    n = Float32(mX.shape[1])
    x = _load(mX[row, None], values, 0.0)
    mean = _block_reduce(_sum(x), operator.add, sSums) / n

    tXcX = _my_part(cute.make_identity_tensor(mWeight.shape), values, 0)
    squares = Float32(0)
    for v in cutlass.range_constexpr(values):
        distance = x[v] - mean
        if cute.elem_less(tXcX[v], mWeight.shape):  # The padding is not at the mean.
            squares += distance * distance
    variance = _block_reduce(squares, operator.add, sSquares) / n

    normed = (x - mean) * cute.math.rsqrt(variance + 1e-5)
    _store(mY[row, None], values, normed * _load(mWeight, values, 0.0) + _load(mBias, values, 0.0))


def layer_norm(x: torch.Tensor, weight: torch.Tensor, bias: torch.Tensor, y: torch.Tensor) -> None:
    """`y = (x - mean) / sqrt(variance + 1e-5) * weight + bias`, by each row's mean and variance."""
    _launch(_layer_norm_kernel, x, weight, bias, y)
