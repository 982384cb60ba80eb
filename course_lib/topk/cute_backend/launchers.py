"""From a list of steps to a plan, which launches them with each call's own sizes."""

from collections.abc import Callable

import torch
from torch import Tensor

from course_lib.topk.formats import VECTOR_BYTES
from course_lib.topk.ranges import Sizes
from course_lib.topk.torch_compat import allocator, stream_finder

from .rules import Step
from .tuning import GROUP_VECTORS
from .variants import Select, Variant

Kernels = Callable[[Variant], Callable[..., None]]


def plan_of(steps: list[Step], like: Tensor, kernels: Kernels) -> Callable[..., None]:
    """A `Plan`. `kernels` gives each variant's compiled `launch`, and `like` the dtype and device.

    For steps that read windows, it takes two more addresses: the starts, or 0, and the lengths.
    """
    dtype, stream, last = like.dtype, stream_finder(like.device), steps[-1]
    launch, tuning = kernels(last.variant), last.tuning

    def lanes(
        scores: int, values: int, indices: int, sizes: Sizes, starts: int = 0, lengths: int = 0
    ) -> None:
        rows, n, k, _, _, stride = sizes
        launch(scores, starts, lengths, values, indices, rows, stride, n, k, *tuning, stream())

    def select(
        scores: int, values: int, indices: int, sizes: Sizes,
        starts: int = 0, lengths: int = 0, groups: int = 0,
    ) -> None:  # fmt: skip
        rows, n, k, _, _, stride = sizes
        launch(
            scores, starts, lengths, groups, values, indices, rows, stride, n, k, *tuning, stream()
        )

    if len(steps) == 1:
        return select if isinstance(last.variant, Select) else lanes

    first, second, _ = steps
    find_maxima, choose_groups = kernels(first.variant), plan_of([second], like, kernels)
    new, group = allocator(like.device), GROUP_VECTORS * VECTOR_BYTES // like.itemsize

    def maxima_first(
        scores: int, values: int, indices: int, sizes: Sizes, starts: int = 0, lengths: int = 0
    ) -> None:
        rows, n, k, _, _, stride = sizes
        count = -(-n // group)
        maxima, groups = new((rows, count), (count, 1), dtype), new((rows, k), (k, 1), torch.int64)
        at_maxima, at_groups = maxima.data_ptr(), groups.data_ptr()
        find_maxima(scores, starts, lengths, at_maxima, rows, stride, n, stream())
        # The best maxima themselves are of no use, so they go where the answer will.
        choose_groups(at_maxima, values, at_groups, (rows, count, k, 1, 1, count))
        select(scores, values, indices, sizes, starts, lengths, at_groups)

    return maxima_first
