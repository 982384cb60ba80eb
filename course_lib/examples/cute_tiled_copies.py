"""Elementwise kernels as CUTLASS writes them: a tiled copy, partitions and fragments.

A name's prefix says where the data lives and whose it is. `mX` is the whole matrix, and `gX` this
block's tile of it, in global memory. `tXgX` is this thread's part of that tile, and `tXrX` its copy
in registers. `cX` and `tXcX` hold the coordinates of the same elements.
"""

import cutlass
import cutlass.cute as cute
from cutlass import Float32

TILE = (32, 64)
THREADS = 128


@cute.jit
def make_tiled_copy() -> cute.TiledCopy:
    """128 threads, 8 down and 16 across, each of which moves 4 neighbours as one vector."""
    atom = cute.make_copy_atom(cute.nvgpu.CopyUniversalOp(), Float32, num_bits_per_copy=128)
    threads = cute.make_layout((8, 16), stride=(16, 1))
    return cute.make_tiled_copy_tv(atom, threads, cute.make_layout((1, 4)))


@cute.kernel
def square_kernel(mX: cute.Tensor, mY: cute.Tensor, tiled_copy: cute.TiledCopy) -> None:
    thread, _, _ = cute.arch.thread_idx()
    across, down, _ = cute.arch.block_idx()
    gX = cute.local_tile(mX, TILE, (down, across))
    gY = cute.local_tile(mY, TILE, (down, across))

    thread_copy = tiled_copy.get_slice(thread)
    tXgX = thread_copy.partition_S(gX)  # (a vector, repeats down, repeats across)
    tXgY = thread_copy.partition_D(gY)
    tXrX = cute.make_fragment_like(tXgX)

    cute.copy(tiled_copy, tXgX, tXrX)
    tXrX.store(tXrX.load() * tXrX.load())
    cute.copy(tiled_copy, tXrX, tXgY)


@cute.jit
def square(mX: cute.Tensor, mY: cute.Tensor) -> None:
    """`mY = mX * mX`, for row-major matrices made of whole tiles."""
    down, across = cute.ceil_div(mX.shape, TILE)
    square_kernel(mX, mY, make_tiled_copy()).launch(grid=(across, down, 1), block=(THREADS, 1, 1))


@cute.kernel
def add_kernel(
    mA: cute.Tensor, mB: cute.Tensor, mC: cute.Tensor, tiled_copy: cute.TiledCopy
) -> None:
    """Block (across, down) adds tile (down, across), less the vectors that hang over an edge."""
    thread, _, _ = cute.arch.thread_idx()
    across, down, _ = cute.arch.block_idx()
    gA = cute.local_tile(mA, TILE, (down, across))
    gB = cute.local_tile(mB, TILE, (down, across))
    gC = cute.local_tile(mC, TILE, (down, across))
    cC = cute.local_tile(cute.make_identity_tensor(mC.shape), TILE, (down, across))

    thread_copy = tiled_copy.get_slice(thread)
    tCgA, tCgB = thread_copy.partition_S(gA), thread_copy.partition_S(gB)
    tCgC, tCcC = thread_copy.partition_D(gC), thread_copy.partition_D(cC)
    tCrA = cute.make_fragment_like(tCgA[None, 0, 0])
    tCrB = cute.make_fragment_like(tCgB[None, 0, 0])

    for m in cutlass.range_constexpr(cute.size(tCgC, mode=[1])):
        if cute.elem_less(tCcC[0, m, 0], mC.shape):
            cute.copy(tiled_copy, tCgA[None, m, 0], tCrA)
            cute.copy(tiled_copy, tCgB[None, m, 0], tCrB)
            tCrA.store(tCrA.load() + tCrB.load())
            cute.copy(tiled_copy, tCrA, tCgC[None, m, 0])


@cute.jit
def add(mA: cute.Tensor, mB: cute.Tensor, mC: cute.Tensor) -> None:
    """`mC = mA + mB`, for row-major matrices whose rows are whole vectors."""
    down, across = cute.ceil_div(mC.shape, TILE)
    add_kernel(mA, mB, mC, make_tiled_copy()).launch(grid=(across, down, 1), block=(THREADS, 1, 1))
