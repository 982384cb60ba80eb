"""Top-k of each of many tensors that differ in length, without padding them or a launch apiece."""

from collections.abc import Iterable

import torch
from torch import Tensor
from torch.overrides import handle_torch_function, has_torch_function

from course_lib.topk import dispatch
from course_lib.topk.api import TopK, topk
from course_lib.topk.arguments import check_backend, check_dtype, check_types
from course_lib.topk.rows import without_autocast
from course_lib.topk.shortcuts import is_bare

# A block streams about this many elements in the time of one separate call. A tensor that would
# keep its block busy for longer than a call for every tensor would take gets the whole GPU instead.
ELEMENTS_PER_CALL = 2**15
SHARED_LAUNCHES = "the kernel of topk_ragged"  # its name in `dispatch.failures`


def topk_ragged(
    tensors: Iterable[Tensor], k: int, largest: bool = True, *, backend: str | None = None
) -> TopK:
    """`topk(tensor, k)` for each 1-D tensor, as values and indices of shape (len(tensors), k).

    The tensors share a dtype and a device, and each has at least k elements. On a GPU, or with
    `backend="triton"`, one launch reads 64 of them in place. A k above 2,048, a very long tensor,
    or a list that autograd or `torch.compile` must see is served by one `topk` call a tensor.

    >>> values, indices = topk_ragged([torch.tensor([1, 9, 4]), torch.tensor([5, 5, 2, 8, 0])], 2)
    >>> values.tolist(), indices.tolist()
    ([[9, 4], [8, 5]], [[1, 2], [3, 0]])
    """
    tensors = list(tensors)
    if tensors and not isinstance(tensors[0], Tensor) and has_torch_function(tensors):  # torch.fx
        return handle_torch_function(topk_ragged, tensors, tensors, k, largest, backend=backend)  # type: ignore[no-any-return]
    k = check_arguments(tensors, k, largest, backend)
    if not tensors:
        return TopK((torch.empty(0, k), torch.empty(0, k, dtype=torch.int64)))
    if can_share_launches(tensors, k, backend):
        try:
            with dispatch.device_of(tensors[0]):
                return in_shared_launches(tensors, k, largest, backend)
        except Exception as error:
            if backend:
                raise
            dispatch.give_up(SHARED_LAUNCHES, error)
    answers = [topk(tensor, k, largest=largest, backend=backend) for tensor in tensors]
    values, indices = zip(*answers, strict=True)
    with without_autocast(tensors[0]):
        return TopK((torch.stack(values), torch.stack(indices)))


def check_arguments(tensors: list[Tensor], k: int, largest: bool, backend: str | None) -> int:
    """Refuse a list that has no answer, naming the tensor at fault. Returns k as an int."""
    check_backend(backend)
    for position, tensor in enumerate(tensors):
        if not isinstance(tensor, Tensor):
            raise TypeError(f"tensors[{position}] must be a Tensor, not {type(tensor).__name__}")
    first = tensors[0] if tensors else torch.empty(0)
    k, _ = check_types(first, k, 0, largest, True)
    check_dtype(first)
    if k < 0:
        raise RuntimeError(f"selected index k out of range: k is {k}")
    dtype, device = first.dtype, first.device
    for position, tensor in enumerate(tensors):
        shape = tensor.shape
        if len(shape) != 1:
            raise ValueError(f"tensors[{position}] must be 1-D, but has shape {tuple(shape)}")
        if tensor.dtype != dtype or tensor.device != device:
            raise ValueError(
                f"tensors[{position}] is {tensor.dtype} on {tensor.device}, "
                f"but tensors[0] is {dtype} on {device}"
            )
        if shape[0] < k:
            raise RuntimeError(
                f"selected index k out of range: k is {k}, "
                f"but tensors[{position}] has only {shape[0]} elements"
            )
    return k


def can_share_launches(tensors: list[Tensor], k: int, backend: str | None) -> bool:
    """Whether the Triton kernel can take these tensors as plain memory."""
    first = tensors[0]
    if not is_bare(first):
        return False
    by_default = dispatch.on_a_gpu(first) and SHARED_LAUNCHES not in dispatch.failures
    if not (by_default if backend is None else backend == "triton"):
        return False
    if isinstance(kernels := dispatch.load("triton"), str) or kernels.refusal(first, k, 0):
        return False
    if not 0 < k <= kernels.ragged.LARGEST_K:
        return False
    tracked = torch.is_grad_enabled()
    return not any(
        type(tensor) is not Tensor or (tracked and tensor.requires_grad) or tensor.is_neg()
        for tensor in tensors
    )


def in_shared_launches(tensors: list[Tensor], k: int, largest: bool, backend: str | None) -> TopK:
    from course_lib.topk.triton_backend.ragged import PER_LAUNCH, launch  # Triton is optional

    values = tensors[0].new_empty((len(tensors), k))
    indices = torch.empty_like(values, dtype=torch.int64)
    for first in range(0, len(tensors), PER_LAUNCH):
        batch = tensors[first : first + PER_LAUNCH]
        longest = ELEMENTS_PER_CALL * len(batch)
        too_long = [row for row, tensor in enumerate(batch) if tensor.numel() > longest]
        for row in too_long:
            batch[row] = batch[row][:k]  # holds the row's place until its own call
        launch(batch, k, largest, values[first:], indices[first:])
        for row in (first + row for row in too_long):
            values[row], indices[row] = topk(tensors[row], k, largest=largest, backend=backend)
    return TopK((values, indices))
