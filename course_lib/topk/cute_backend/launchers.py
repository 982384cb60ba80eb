"""From a list of steps to a function of a tensor, which allocates the results and launches them."""

from collections.abc import Callable

import torch
from torch import Tensor

from course_lib.topk.formats import VECTOR_BYTES
from course_lib.topk.launching import Launcher, address_of, allocator, stream_finder

from .rules import Step
from .variants import Lanes, Select, Variant

Kernels = Callable[[Variant], Callable[..., None]]


def launcher(
    steps: list[Step], like: Tensor, rows: int, stride: int, k: int, kernels: Kernels
) -> Launcher:
    """`stride` is in bytes, and `kernels` gives the compiled `launch` of a variant."""
    shape, stream = (*like.shape[:-1], k), stream_finder(like.device)
    new_values = allocator(shape, like.dtype, like.device)
    new_indices = allocator(shape, torch.int64, like.device)
    variant, launch = steps[-1].variant, kernels(steps[-1].variant)
    numbers = (rows, stride, *steps[-1].numbers)

    def lanes(scores: Tensor) -> tuple[Tensor, Tensor]:
        values, indices, address = new_values(), new_indices(), address_of(scores)
        run = launch
        if address % VECTOR_BYTES:  # the steps were made for a tensor at another address
            assert isinstance(variant, Lanes)
            run = kernels(variant._replace(aligned=False))
        run(address, values.data_ptr(), indices.data_ptr(), *numbers, stream())
        return values, indices

    def select(scores: Tensor, groups: int = 0) -> tuple[Tensor, Tensor]:
        values, indices, address = new_values(), new_indices(), address_of(scores)
        launch(address, groups, values.data_ptr(), indices.data_ptr(), *numbers, stream())
        return values, indices

    if len(steps) == 1:
        return select if isinstance(variant, Select) else lanes

    first, second, _ = steps
    find_maxima, count = kernels(first.variant), first.numbers[1]
    new_maxima = allocator((rows, count), like.dtype, like.device)
    choose_groups = launcher([second], like, rows, count * like.itemsize, k, kernels)

    def maxima_first(scores: Tensor) -> tuple[Tensor, Tensor]:
        maxima = new_maxima()
        find_maxima(address_of(scores), maxima.data_ptr(), rows, stride, *first.numbers, stream())
        _, groups = choose_groups(maxima)
        return select(scores, groups.data_ptr())

    return maxima_first
