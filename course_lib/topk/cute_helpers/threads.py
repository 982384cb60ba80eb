"""Where a thread is, when it may start, and a scan over its warp."""

import cutlass
import cutlass.cute as cute
from cutlass import Int32

from course_lib.topk.cute_helpers.instructions import shuffle_up


def thread() -> Int32:
    return Int32(cute.arch.thread_idx()[0])


def lane() -> Int32:
    return thread() & 31  # quicker than `cute.arch.lane_idx`, a slow special register


def warp() -> Int32:
    return thread() >> 5


def wait_for_input(dependent: bool) -> None:
    """In a dependent launch, wait for the previous kernel, and let the next get ready in turn."""
    if dependent:
        cute.arch.griddepcontrol_wait()
        cute.arch.griddepcontrol_launch_dependents()


@cute.jit
def exclusive_scan(value: Int32) -> Int32:
    """The sum of `value` over the warp's lower lanes."""
    total = value
    for step in cutlass.range_constexpr(5):
        below = shuffle_up(total, 1 << step)
        if lane() >= (1 << step):
            total += below
    return total - value
