"""What the dispatcher asks of a backend: whether it takes a call, how, and the call itself."""

import functools
from collections.abc import Callable

import torch
from torch import Tensor

from course_lib.topk import ranges
from course_lib.topk.formats import BF16, FP16, FP32, VECTOR_BYTES, Order
from course_lib.topk.launching import Results, dependent_launch, run_plan
from course_lib.topk.torch_compat import address_of

from . import rules
from .launchers import Kernels, plan_of
from .variants import Varlen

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
    rows, n, _, _, _, *layout = ranges.sizes_of(input.shape, input.stride(), k, dim)
    if n > rules.LONGEST_ROW or rows > rules.MOST_ROWS:
        return "it takes at most 2^30 rows, of at most 2^30 elements"
    return "the rows are not evenly spaced in memory" if len(layout) > 1 else None


def planned(input: Tensor, k: int, card: rules.Card) -> tuple[int, int, int]:
    """The rows, N and k at the top of a call's range."""
    sizes = ranges.sizes_of(input.shape, input.stride(), k, input.ndim - 1)
    return ranges.rounded(sizes, ranges.planned_row_counts(card.sms))


def steps_for(
    input: Tensor,
    k: int,
    largest: bool,
    sorted: bool,
    card: rules.Card,
    varlen: Varlen | None = None,
) -> list[rules.Step]:
    """The launches for an input that `refusal` accepts, and for every other in its range."""
    _, n, *_, stride = ranges.sizes_of(input.shape, input.stride(), k, input.ndim - 1)
    aligned = (address_of(input) | (n | stride) * input.itemsize) % VECTOR_BYTES == 0 and not varlen
    order, (rows, n, k) = Order(FORMATS[input.dtype], largest), planned(input, k, card)
    steps = rules.steps_for(rows, max(n, k), k, order, sorted, aligned, card)  # windows allow k > n
    for i, step in enumerate(steps):  # The second of three reads maxima, which have no windows.
        dependent = step.variant.dependent and dependent_launch()
        variant = step.variant._replace(dependent=dependent, varlen=None if i == 1 else varlen)
        steps[i] = step._replace(variant=variant)
    return steps


def reluctance(input: Tensor, k: int, dim: int, largest: bool, sorted: bool) -> str | None:
    """Why radix select would be quicker, or None if it would not."""
    order, card = Order(FORMATS[input.dtype], largest), card_of(input.device)
    return rules.reason_for_radix_select(*planned(input, k, card), order, sorted, card)


def plan(input: Tensor, k: int, dim: int, largest: bool, sorted: bool) -> tuple[str, str]:
    """The name of the kernel that the call would run, and the reason."""
    first = steps_for(input, k, largest, sorted, card_of(input.device))[0]
    return first.name, first.reason


def prepare(
    input: Tensor, k: int, dim: int, largest: bool, sorted: bool, varlen: Varlen | None = None
) -> Callable[..., None]:
    """Choose and compile the kernels for a call's range. The result is a `Plan`."""
    from . import compiled  # so that the rules can be imported without the DSL

    card = card_of(input.device)
    steps = steps_for(input, k, largest, sorted, card, varlen)
    return plan_of(steps, input, functools.partial(compiled.kernel, arch=card.arch))


def prepare_varlen(
    input: Tensor, k: int, largest: bool, sorted: bool,
    lengths: torch.dtype, indices: torch.dtype, has_starts: bool,
) -> Callable[..., None]:  # fmt: skip
    """`prepare` for rows with windows, whose starts and lengths follow a `Plan`'s arguments."""
    varlen = Varlen(lengths.itemsize, indices.itemsize, has_starts)
    return prepare(input, k, 1, largest, sorted, varlen)


def run_steps(steps: list[rules.Step], input: Tensor, k: int, kernels: Kernels) -> Results:
    """Launch `steps` once. `kernels` gives each variant's `launch`: a simulator has its own."""
    return run_plan(plan_of(steps, input, kernels), input, k, input.ndim - 1)


def topk(input: Tensor, k: int, dim: int, largest: bool, sorted: bool) -> Results:
    return run_plan(prepare(input, k, dim, largest, sorted), input, k, dim)
