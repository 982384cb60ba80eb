"""Reductions and scans over a block. All of its threads must make these calls together."""

from collections.abc import Callable
from typing import Any

import cutlass
import cutlass.cute as cute
from cutlass import Int32, Int64

from course_lib.topk.cute_helpers import shuffle

WARP = 32


def thread() -> Int32:
    return Int32(cute.arch.thread_idx()[0])


def wait_for_earlier_kernel(dependent: bool) -> None:
    """In a dependent launch, wait for the kernel before, and let the next get ready in its turn."""
    if dependent:
        cute.arch.griddepcontrol_wait()
        cute.arch.griddepcontrol_launch_dependents()


def reduction_buffer(allocator: Any, dtype: Any, threads: int) -> cute.Tensor:
    """A place in shared memory for each warp."""
    return allocator.allocate_tensor(dtype, cute.make_layout(threads // WARP))


def across_lanes(value: Any, combine: Callable[[Any, Any], Any], lanes: int) -> Any:
    for step in range(lanes.bit_length() - 1):
        value = combine(value, type(value)(cute.arch.shuffle_sync_bfly(value, 1 << step)))
    return value


@cute.jit
def block_reduce(value: Any, combine: cutlass.Constexpr, sBuffer: cute.Tensor) -> Any:
    """Every thread gets the whole block's values, combined."""
    warps = cute.size(sBuffer)
    value = across_lanes(value, combine, WARP)
    if thread() % WARP == 0:
        sBuffer[thread() // WARP] = value
    cute.arch.sync_threads()
    value = sBuffer[thread() % warps]
    cute.arch.sync_threads()  # the buffer is free again
    return across_lanes(value, combine, warps)


@cute.jit
def warp_scan(value: Int64) -> Int64:
    lane = thread() % WARP
    for step in cutlass.range_constexpr(5):
        below = shuffle(value, lane - (1 << step))
        if lane >= 1 << step:
            value += below
    return value


@cute.jit
def inclusive_scan(value: Int64, sBuffer: cute.Tensor) -> tuple[Int64, Int64]:
    """The sum of the values up to and including this thread's, and the sum of them all."""
    warps, warp = cute.size(sBuffer), thread() // WARP
    value = warp_scan(value)
    if thread() % WARP == WARP - 1:
        sBuffer[warp] = value
    cute.arch.sync_threads()
    of_warp = sBuffer[thread() % warps]
    cute.arch.sync_threads()
    through = warp_scan(of_warp)
    return value + shuffle(through - of_warp, warp), shuffle(through, Int32(warps - 1))
