"""A ladder of four kernels for each row's maximum, which is top-k with k = 1 and no index."""

import cuda.bindings.driver as cuda
import cutlass
import cutlass.cute as cute
from cutlass import Float32, Int32

WARP = 32
THREADS = 256
VECTOR = 4  # Floats in one 16-byte load.


@cute.kernel
def thread_a_row_kernel(x: cute.Tensor, maxima: cute.Tensor) -> None:
    thread, _, _ = cute.arch.thread_idx()
    block, _, _ = cute.arch.block_idx()
    row = block * WARP + thread
    if row < x.shape[0]:
        best = Float32(-Float32.inf)
        for column in range(x.shape[1]):
            best = cute.arch.fmax(best, x[row, column])
        maxima[row] = best


@cute.jit
def thread_a_row(x: cute.Tensor, maxima: cute.Tensor, stream: cuda.CUstream) -> None:
    grid = (cute.ceil_div(x.shape[0], WARP), 1, 1)
    thread_a_row_kernel(x, maxima).launch(grid=grid, block=(WARP, 1, 1), stream=stream)


@cute.jit
def warp_maximum(value: Float32) -> Float32:
    """The largest `value` among the 32 lanes of a warp. Every lane gets it."""
    for step in cutlass.range_constexpr(5):
        value = cute.arch.fmax(value, cute.arch.shuffle_sync_bfly(value, 1 << step))
    return value


@cute.kernel
def each_lane_kernel(x: cute.Tensor, heard: cute.Tensor) -> None:
    lane = cute.arch.lane_idx()
    row, _, _ = cute.arch.block_idx()
    heard[row, lane] = warp_maximum(x[row, lane])


@cute.jit
def each_lane(x: cute.Tensor, heard: cute.Tensor) -> None:
    """One warp for each row of 32. Every lane writes down what `warp_maximum` told it."""
    each_lane_kernel(x, heard).launch(grid=(x.shape[0], 1, 1), block=(WARP, 1, 1))


@cute.kernel
def warp_a_row_kernel(x: cute.Tensor, maxima: cute.Tensor) -> None:
    lane = cute.arch.lane_idx()
    row, _, _ = cute.arch.block_idx()
    best = Float32(-Float32.inf)
    for column in range(lane, x.shape[1], WARP):
        best = cute.arch.fmax(best, x[row, column])
    best = warp_maximum(best)
    if lane == 0:
        maxima[row] = best


@cute.jit
def warp_a_row(x: cute.Tensor, maxima: cute.Tensor, stream: cuda.CUstream) -> None:
    warp_a_row_kernel(x, maxima).launch(grid=(x.shape[0], 1, 1), block=(WARP, 1, 1), stream=stream)


@cute.jit
def share_maximum(row: cute.Tensor, thread: Int32, threads: cutlass.Constexpr) -> Float32:
    """The largest element in this thread's share of `row`, whose length is a multiple of 4."""
    vectors = cute.zipped_divide(row, (VECTOR,))  # (element of a vector, which vector)
    best = Float32(-Float32.inf)
    for which in range(thread, cute.size(row) // VECTOR, threads):
        values = vectors[None, which].load()
        for i in cutlass.range_constexpr(VECTOR):
            best = cute.arch.fmax(best, values[i])
    return best


@cute.kernel
def wide_loads_kernel(x: cute.Tensor, maxima: cute.Tensor) -> None:
    lane = cute.arch.lane_idx()
    row, _, _ = cute.arch.block_idx()
    best = warp_maximum(share_maximum(x[row, None], lane, WARP))
    if lane == 0:
        maxima[row] = best


@cute.jit
def wide_loads(x: cute.Tensor, maxima: cute.Tensor, stream: cuda.CUstream) -> None:
    wide_loads_kernel(x, maxima).launch(grid=(x.shape[0], 1, 1), block=(WARP, 1, 1), stream=stream)


@cute.jit
def block_maximum(value: Float32, reduction_buffer: cute.Tensor) -> Float32:
    """The largest `value` in the block, for every thread. The buffer has a slot for each warp."""
    lane, warp = cute.arch.lane_idx(), cute.arch.warp_idx()
    value = warp_maximum(value)
    if lane == 0:
        reduction_buffer[warp] = value
    cute.arch.sync_threads()  # Every slot is written before any is read.
    for slot in cutlass.range_constexpr(cute.size(reduction_buffer)):
        value = cute.arch.fmax(value, reduction_buffer[slot])
    return value


@cute.kernel
def block_a_row_kernel(x: cute.Tensor, maxima: cute.Tensor) -> None:
    thread, _, _ = cute.arch.thread_idx()
    row, _, _ = cute.arch.block_idx()
    reduction_buffer = cutlass.memory.SmemAllocator().allocate_tensor(Float32, THREADS // WARP)
    best = block_maximum(share_maximum(x[row, None], thread, THREADS), reduction_buffer)
    if thread == 0:
        maxima[row] = best


@cute.jit
def block_a_row(x: cute.Tensor, maxima: cute.Tensor, stream: cuda.CUstream) -> None:
    grid = (x.shape[0], 1, 1)
    block_a_row_kernel(x, maxima).launch(grid=grid, block=(THREADS, 1, 1), stream=stream)


@cute.kernel
def runner_up_kernel(x: cute.Tensor, runners_up: cute.Tensor) -> None:
    """The largest value in each row that is below the row's maximum. One thread an element."""
    thread, _, _ = cute.arch.thread_idx()
    row, _, _ = cute.arch.block_idx()
    reduction_buffer = cutlass.memory.SmemAllocator().allocate_tensor(Float32, x.shape[1] // WARP)
    score = x[row, thread]
    best = block_maximum(score, reduction_buffer)
    if score == best:
        score = Float32(-Float32.inf)
    cute.arch.sync_threads()  # Everyone has read the buffer, so it may be written again.
    second = block_maximum(score, reduction_buffer)
    if thread == 0:
        runners_up[row] = second


@cute.jit
def runner_up(x: cute.Tensor, runners_up: cute.Tensor) -> None:
    runner_up_kernel(x, runners_up).launch(grid=(x.shape[0], 1, 1), block=(x.shape[1], 1, 1))
