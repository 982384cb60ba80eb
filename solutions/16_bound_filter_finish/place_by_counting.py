"""Finish with a counting sort (solution)

A bin's start *is* the number of survivors in better bins. The atomics left each
bin in an order that changes from run to run, but no two candidates are equal, so
counting those that beat you gives the same place every time.
"""

import cuda.bindings.driver as cuda
import cutlass.cute as cute
from cutlass import Int32

from course_lib.examples.ladder.bins import bin_of
from course_lib.examples.ladder.bounds import bound_by_histogram
from course_lib.examples.ladder.filters import keep_marked
from course_lib.examples.ladder.finishes import count_better, sort_into_bins
from course_lib.examples.ladder.one_tile import three_steps
from course_lib.examples.ladder.tiles import THREADS, Answer, Shared, thread, write
from course_lib.topk.cute_helpers import key_in


@cute.jit
def finish_by_counting(answer: Answer, total: Int32, shared: Shared) -> None:
    """A survivor's place is its bin's start, plus the few in its own bin that beat it."""
    high, shift = sort_into_bins(total, shared)
    for slot in range(thread(), total, THREADS):
        candidate = shared.binned[slot]
        bin = bin_of(key_in(candidate), high, shift)
        first, end = shared.starts[bin], shared.counts[bin]
        write(answer, first + count_better(candidate, shared.binned, first, end), candidate)


@cute.jit
def counting_finish(
    x: cute.Tensor, values: cute.Tensor, indices: cute.Tensor, stream: cuda.CUstream
) -> None:
    """A survivor is compared only with those in its own bin."""
    three_steps(x, values, indices, stream, (bound_by_histogram, keep_marked, finish_by_counting))
