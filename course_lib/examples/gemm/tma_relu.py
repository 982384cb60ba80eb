"""An elementwise kernel in which no thread touches global memory."""

import cutlass.cute as cute
from cuda.bindings.driver import CUstream
from cutlass import Float32, Int64
from cutlass.cute.nvgpu import cpasync
from cutlass.memory import SmemAllocator

_BOX, _THREADS = (32, 32), 128


@cute.kernel
def _relu_kernel(
    load: cute.CopyAtom, mX: cute.Tensor, store: cute.CopyAtom, mY: cute.Tensor, box: cute.Layout
) -> None:
    tidx, _, _ = cute.arch.thread_idx()
    i, j, _ = cute.arch.block_idx()
    smem = SmemAllocator()
    sX = smem.allocate_tensor(Float32, box, 128)
    full = smem.allocate_array(Int64, 1)
    if tidx == 0:
        cute.arch.mbarrier_init(full, 1)
        cute.arch.mbarrier_init_fence()
    cute.arch.sync_threads()

    alone, whole = cute.make_layout(1), cute.group_modes(sX, 0, 2)
    gX, gY = cute.local_tile(mX, _BOX, (i, j)), cute.local_tile(mY, _BOX, (i, j))
    tXsX, tXgX = cpasync.tma_partition(load, 0, alone, whole, cute.group_modes(gX, 0, 2))
    tYsX, tYgY = cpasync.tma_partition(store, 0, alone, whole, cute.group_modes(gY, 0, 2))
    if cute.arch.warp_idx() == 0:
        with cute.arch.elect_one():
            cute.arch.mbarrier_arrive_and_expect_tx(full, cute.size_in_bytes(Float32, box))
        cute.copy(load, tXgX, tXsX, tma_bar_ptr=full)
    cute.arch.mbarrier_wait(full, 0)

    for row in range(cute.arch.warp_idx(), _BOX[0], _THREADS // 32):
        sX[row, cute.arch.lane_idx()] = cute.arch.fmax(sX[row, cute.arch.lane_idx()], 0.0)
    cute.arch.fence_proxy("async.shared", space="cta")
    cute.arch.sync_threads()  # every warp has written its rows
    if cute.arch.warp_idx() == 0:
        cute.copy(store, tYsX, tYgY)
        cute.arch.cp_async_bulk_commit_group()
        cute.arch.cp_async_bulk_wait_group(0, read=True)


@cute.jit
def tma_relu(mX: cute.Tensor, mY: cute.Tensor, stream: CUstream) -> None:
    """Y = max(X, 0), in float32. The shape is any, and rows start on multiples of 16 bytes."""
    box = cute.make_ordered_layout(_BOX, order=(1, 0))
    load = cpasync.make_tiled_tma_atom(cpasync.CopyBulkTensorTileG2SOp(), mX, box, _BOX)
    store = cpasync.make_tiled_tma_atom(cpasync.CopyBulkTensorTileS2GOp(), mY, box, _BOX)
    grid = (*cute.ceil_div(mX.shape, _BOX), 1)
    _relu_kernel(*load, *store, box).launch(grid=grid, block=(_THREADS, 1, 1), stream=stream)
