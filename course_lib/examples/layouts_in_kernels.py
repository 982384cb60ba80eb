"""The kernels that end lessons 04 to 08. Each is handed something that the lesson has built.

They are in the CuTe DSL, which lesson 15 teaches. The first letter of a tensor's name says what it
is: `m` a whole matrix, `g` a tile of one in global memory, `s` one in shared memory, `r` one in
registers, and `c` coordinates. `tX` in front means this thread's share of it.
"""

import cutlass
import cutlass.cute as cute
from cutlass import Constexpr

from course_lib.interop import to_cute
from course_lib.layout import cosize, size


@cute.kernel
def copy_kernel(mIn: cute.Tensor, mOut: cute.Tensor, tiled_copy: cute.TiledCopy) -> None:
    mine = tiled_copy.get_slice(cute.arch.thread_idx()[0])
    tXgIn, tXgOut = mine.partition_S(mIn), mine.partition_D(mOut)  # compose, then slice
    tXrIn = cute.make_rmem_tensor_like(tXgIn)
    cute.copy(tiled_copy, tXgIn, tXrIn)
    cute.copy(tiled_copy, tXrIn, tXgOut)


@cute.jit
def copy_tile(mIn: cute.Tensor, mOut: cute.Tensor, plan: Constexpr, vector: Constexpr) -> None:
    """One block copies `size(plan)` floats. `plan` is a thread-value layout."""
    load = cute.nvgpu.CopyUniversalOp()
    atom = cute.make_copy_atom(load, cutlass.Float32, num_bits_per_copy=32 * vector)
    tiled_copy = cute.make_tiled_copy(atom, to_cute(plan), (size(plan),))
    copy_kernel(mIn, mOut, tiled_copy).launch(grid=(1, 1, 1), block=(size(plan, 0), 1, 1))


@cute.kernel
def transpose_kernel(mIn: cute.Tensor, mOut: cute.Tensor, tile: Constexpr) -> None:
    lane, warp, _ = cute.arch.thread_idx()
    words = cutlass.memory.SmemAllocator().allocate_array(cutlass.Float32, cosize(tile))
    sTile = cute.make_tensor(words, to_cute(tile))
    sTile[warp, lane] = mIn[warp, lane]  # a warp stores a row
    cute.arch.sync_threads()  # wait until every row is there
    mOut[warp, lane] = sTile[lane, warp]  # and reads a column


@cute.jit
def transpose_tile(mIn: cute.Tensor, mOut: cute.Tensor, tile: Constexpr) -> None:
    """One block of 32 warps transposes 32 x 32 floats, through shared memory laid out as `tile`."""
    transpose_kernel(mIn, mOut, tile).launch(grid=(1, 1, 1), block=(32, 32, 1))


@cute.kernel
def view_kernel(
    storage: cute.Tensor, offset: Constexpr, layout: Constexpr, mOut: cute.Tensor
) -> None:
    column, row, _ = cute.arch.thread_idx()
    mView = cute.make_tensor(storage.iterator + offset, to_cute(layout))  # pointer plus layout
    mOut[row, column] = mView[row, column]


@cute.jit
def read_view(
    storage: cute.Tensor, offset: Constexpr, layout: Constexpr, mOut: cute.Tensor
) -> None:
    """Copy out the matrix that starts at `storage[offset]`, with a thread for each element."""
    rows, columns = mOut.shape
    view_kernel(storage, offset, layout, mOut).launch(grid=(1, 1, 1), block=(columns, rows, 1))


@cute.kernel
def add_one_kernel(mX: cute.Tensor, tile_shape: Constexpr, predicated: Constexpr) -> None:
    i, which = cute.arch.thread_idx()[0], cute.arch.block_idx()[:2]
    gX = cute.local_tile(mX, tile_shape, which)
    cX = cute.local_tile(cute.make_identity_tensor(mX.shape), tile_shape, which)
    if cute.elem_less(cX[i], mX.shape) or not predicated:
        gX[i] += 1


@cute.jit
def add_one(mX: cute.Tensor, tile_shape: Constexpr, predicated: Constexpr) -> None:
    """Add 1 to every element, with a block for each tile and a thread for each of its cells."""
    tiles = cute.ceil_div(mX.shape, tile_shape)
    kernel = add_one_kernel(mX, tile_shape, predicated)
    kernel.launch(grid=(*tiles, 1), block=(size(tile_shape), 1, 1))
