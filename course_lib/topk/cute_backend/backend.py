"""What the dispatcher asks of a backend: whether it takes a call, how, and the call itself."""

import functools

import torch
from torch import Tensor

from course_lib.interop.readonly import const_address
from course_lib.topk.formats import BF16, FP16, FP32, VECTOR_BYTES, Order
from course_lib.topk.launching import Launcher
from course_lib.topk.rows import flatten_last_dim

from . import compiled, rules
from .launchers import launcher

FORMATS = {torch.float32: FP32, torch.bfloat16: BF16, torch.float16: FP16}


@functools.cache
def card_of(device: torch.device) -> rules.Card:
    facts = torch.cuda.get_device_properties(device)
    arch = f"sm_{facts.major}{facts.minor}" + "a" * (facts.major >= 9)
    shared = facts.shared_memory_per_multiprocessor
    return rules.Card(arch, facts.multi_processor_count, facts.major >= 9, shared)


def refusal(input: Tensor, k: int, dim: int) -> str | None:
    """Why these kernels cannot take the call, or None if they can."""
    if not input.is_cuda or torch.version.hip:
        return f"the tensor is on {input.device}, not on an NVIDIA GPU"
    if torch.cuda.get_device_capability(input.device) < (8, 0):
        return "the CuTe DSL needs a card of compute capability 8.0 or newer"
    if input.dtype not in FORMATS:
        return f"it takes float32, bfloat16 and float16, not {input.dtype}"
    if dim != input.ndim - 1 or (input.stride(dim) != 1 and input.shape[dim] > 1):
        return "it selects along the last dimension only, and that must have stride 1"
    if k > rules.MOST_K:
        return f"k is {k:,}, and it takes at most {rules.MOST_K:,}"
    if input.shape[dim] > rules.LONGEST_ROW or input.numel() // input.shape[dim] > rules.MOST_ROWS:
        return "it takes at most 2^30 rows, of at most 2^30 elements"
    try:
        flatten_last_dim(input)
    except RuntimeError:
        return "the rows are not evenly spaced in memory"
    return None


def steps_for(
    input: Tensor, k: int, largest: bool, sorted: bool, card: rules.Card
) -> list[rules.Step]:
    """The launches for an input that `refusal` accepts."""
    rows = flatten_last_dim(input)
    (count, n), size = rows.shape, rows.itemsize
    aligned = (const_address(rows) | n * size | rows.stride(0) * size) % VECTOR_BYTES == 0
    return rules.steps_for(count, n, k, Order(FORMATS[rows.dtype], largest), sorted, aligned, card)


def reluctance(input: Tensor, k: int, dim: int, largest: bool, sorted: bool) -> str | None:
    """Why radix select would be quicker, or None if it would not."""
    n, order = input.shape[dim], Order(FORMATS[input.dtype], largest)
    rows, card = input.numel() // n, card_of(input.device)
    return rules.reason_for_radix_select(rows, n, k, order, sorted, card)


def plan(input: Tensor, k: int, dim: int, largest: bool, sorted: bool) -> tuple[str, str]:
    """The name of the kernel that the call would run, and the reason."""
    first = steps_for(input, k, largest, sorted, card_of(input.device))[0]
    return first.name, first.reason


def prepare(input: Tensor, k: int, dim: int, largest: bool, sorted: bool) -> Launcher:
    """A function that serves every tensor with `input`'s shape, strides, dtype and device."""
    rows, card = flatten_last_dim(input), card_of(input.device)
    steps = steps_for(input, k, largest, sorted, card)
    kernels = functools.partial(compiled.kernel, arch=card.arch)
    return launcher(steps, input, len(rows), rows.stride(0) * rows.itemsize, k, kernels)


def topk(input: Tensor, k: int, dim: int, largest: bool, sorted: bool) -> tuple[Tensor, Tensor]:
    return prepare(input, k, dim, largest, sorted)(input)
