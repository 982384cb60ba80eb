"""What lesson 19's exercises are tried on, and how their answers are judged."""

import contextlib
import itertools
import math
import mmap
import tempfile
from collections.abc import Iterator
from typing import Any

from course_lib.teaching.checking.runner import Failed
from course_lib.teaching.cute_checks import Output

Case = tuple[Any, ...]
ORDINARY = ["normal, and long"]
FAR_APART = ["normal, and then moved 2^30 elements apart"]

# n, k, dtype, largest, layout, and the rows' kinds or how many to take in turn from all the kinds.
_KERNEL_CASES: list[tuple[int, int, str, bool, str, Any]] = [
    (7, 3, "float32", True, "contiguous", ["normal"]),
    (1, 1, "float16", True, "padded_rows", ["lowest", "all_nan"]),
    (13, 13, "bfloat16", False, "padded_rows", ["few_values", "nan_heavy", "lowest"]),
    (16, 10, "float32", False, "contiguous", ["nan_heavy"]),  # k survive only if NaNs count
    (203, 5, "float32", False, "offset_by_one", 10),
    (203, 1, "float16", False, "aligned_rows", 5),
    (130, 40, "float16", True, "padded_rows", 5),
    (203, 6, "bfloat16", True, "padded_rows", 9),
    (1101, 20, "float32", True, "padded_rows", ["clustered", "three_finite"]),
    (601, 20, "bfloat16", False, "offset_by_one", ["nan_heavy", "signed_zeros"]),
    (9001, 10, "float32", True, "contiguous", ["at_the_end"]),
]


def hard_cases() -> Iterator[Case]:
    """Every hard kind of row, every dtype in both directions, and inputs that are copy-on-write."""
    import torch

    from course_lib.lessons.l19_capstone.drop_in import hard_rows
    from course_lib.teaching.hard_inputs import KINDS

    in_turn = itertools.cycle(KINDS)
    for n, k, dtype, largest, layout, kinds in _KERNEL_CASES:
        kinds = list(itertools.islice(in_turn, kinds)) if isinstance(kinds, int) else kinds
        x = hard_rows(kinds, n, k, getattr(torch, dtype), largest, layout, "cpu")
        yield x._lazy_clone(), k, largest, kinds


def describe(x: Any, k: int, largest: bool, kinds: list[str]) -> str:
    shown = x.tolist() if x.numel() < 10 else f"{tuple(x.shape)} with strides {x.stride()}"
    return f"x = {shown} of {x.dtype}, k = {k}, largest = {largest}; rows: {', '.join(kinds)}"


def triton_cases() -> Iterator[Case]:
    from course_lib.teaching.hard_inputs import make

    yield from hard_cases()
    yield make("normal", 3, 7).half(), 2, True, FAR_APART


def cute_cases() -> Iterator[Case]:
    """Also the largest k, more ties than any list holds, columns past 2^16, and a plain row."""
    import torch

    from course_lib.lessons.l19_capstone.drop_in import hard_rows

    def case(kinds: list[str], n: int, k: int, dtype: Any) -> Case:
        return hard_rows(kinds, n, k, dtype, True, "contiguous", "cpu"), k, True, kinds

    yield from hard_cases()
    yield case(["normal", "constant"], 1028, 256, torch.float32)
    ties = torch.ones(2, 2501)
    ties[0, -9] = ties[1, -1] = 2
    ties[1, 1030:-1], ties[1, [10, 100]] = 0, 3
    yield ties, 3, True, ["all ones, but for one 2", "two 3s among a thousand ones, and a last 2"]
    yield case(["at_the_end"], 66_001, 3, torch.bfloat16)
    x = hard_rows(["normal"], 20_003, 10, torch.float32, True, "offset_by_one", "cpu")
    yield x, 10, True, ORDINARY


def a_pass_and_a_half(x: Any, k: int, largest: bool, kinds: list[str]) -> float:
    return 1.5 * x.nbytes // 32 if kinds == ORDINARY else math.inf


def wide_requests(x: Any, k: int, largest: bool, kinds: list[str]) -> float:
    return x.nbytes // 256 if kinds == ORDINARY else math.inf


@contextlib.contextmanager
def far_apart(x: Any) -> Iterator[Any]:
    """The rows of `x`, 2^30 elements apart in a file that is nearly all one hole.

    Its storage claims only the first row, because the tracer keeps notes on every byte of one.
    """
    import torch

    with tempfile.TemporaryFile() as file:
        file.truncate((len(x) - 1) * 2**30 * x.itemsize + x[0].nbytes)
        first_row = torch.frombuffer(mmap.mmap(file.fileno(), 0), dtype=x.dtype, count=x.shape[1])
        unchecked_view: Any = torch._C._dynamo.guards._reinterpret_tensor  # type: ignore[attr-defined]
        with torch._C.DisableTorchFunction():
            spread = unchecked_view(first_row, tuple(x.shape), (2**30, 1), 0).copy_(x)
        yield spread


def call_triton(function: Any, x: Any, k: int, largest: bool, kinds: list[str]) -> Any:
    from course_lib.teaching.triton_checks import KernelFault

    if kinds != FAR_APART or not x.is_cpu:
        return function(x, k, largest)
    try:
        with far_apart(x) as spread:
            return function(spread, k, largest)
    except KernelFault as fault:
        function(x, k, largest)  # a fault that has nothing to do with the stride shows here
        message = "When its rows are 2^30 apart, a kernel looks for row 2 in the wrong place."
        raise Failed(message, kind="overflow") from fault
    except RuntimeError:  # torch refuses to make views of it
        return function(x, k, largest)


def call_cute(launch: Any, x: Any, k: int, largest: bool, kinds: list[str]) -> Any:
    return launch(x, Output((len(x), k), x.dtype), Output((len(x), k), "int64"), largest)


def by_the_reference(x: Any, k: int, largest: bool, kinds: list[str]) -> Any:
    from course_lib.topk import topk

    return tuple(topk(x, k, largest=largest, backend="reference"))


def keeps_the_contract(answer: Any, x: Any, k: int, largest: bool, kinds: list[str]) -> None:
    from course_lib.teaching.judge import fault

    if wrong := fault(x, answer, k, largest=largest):
        raise Failed(f"The answer breaks the contract: {wrong}.")


def about_one_pass(x: Any, *_: Any) -> float:
    """In a short row, the second look may well be all of it."""
    return 1.25 if x.shape[1] > 4096 else 4


def with_topk(function: Any, *case: Any) -> Any:
    from course_lib.topk import topk

    return function(topk, *case)


def _whole_numbers(seed: int, *shape: int) -> Any:
    """Small ones, so that there are many ties and sums are exact."""
    import torch

    return torch.randint(-4, 5, shape, generator=torch.Generator().manual_seed(seed)).float()


def token_cases() -> Iterator[Case]:
    import torch

    from course_lib.examples import gpt2

    small = torch.tensor([0.1, 0.5, 0.15, 0.25]).log()
    banned = torch.tensor([-torch.inf, 1.0, -torch.inf, 1.0])
    yield from ((small, k, 1.0, draw) for k in (1, 2, 4) for draw in (0.0, 0.6, 0.7, 0.95))
    yield from ((banned, 4, 1.0, draw) for draw in (0.2, 0.5, 0.999))
    for row, temperature, draw in itertools.product(gpt2.logits(), (0.1, 0.7, 2.0), (0.31, 0.83)):
        yield from ((logits, 50, temperature, draw) for logits in (row, row.bfloat16()))


def routing_cases() -> Iterator[Case]:
    import torch

    yield torch.tensor([[0.5, 0.25, 0.75]]), torch.zeros(3), 2
    yield torch.tensor([[0.5, 0.25, 0.75]]), torch.tensor([0.0, 1.0, 0.0]), 2
    for tokens, experts, k in [(5, 8, 1), (7, 16, 4), (33, 64, 8)]:
        yield _whole_numbers(k, tokens, experts).sigmoid(), _whole_numbers(0, experts) / 8, k


def shard_cases() -> Iterator[Case]:
    for seed, (rows, lengths, k) in enumerate(
        [(1, [3, 3], 2), (2, [2, 5], 3), (3, [9, 1, 0, 14], 4), (2, [40, 33, 27], 20)]
    ):
        yield _whole_numbers(seed, rows, sum(lengths)), lengths, k


def merge_of_shards(function: Any, scores: Any, lengths: list[int], k: int) -> Any:
    from course_lib.topk import topk

    answers = [topk(shard, min(k, shard.shape[1])) for shard in scores.split(lengths, dim=1)]
    return tuple(function(topk, answers, lengths, k))


def search_cases() -> Iterator[Case]:
    for seed, (queries, documents, k, chunk) in enumerate(
        [(1, 6, 2, 4), (2, 21, 3, 4), (3, 64, 1, 16), (8, 999, 10, 100), (8, 1011, 10, 100)]
    ):
        yield _whole_numbers(seed, queries, 3), _whole_numbers(9 + seed, documents, 3), k, chunk


def watched_search(function: Any, queries: Any, documents: Any, k: int, chunk: int) -> Any:
    """The answer, and the size of the largest tensor that was made on the way."""
    import torch
    from torch.overrides import TorchFunctionMode

    from course_lib.topk.reference import by_sorting

    sizes = [0]

    class Watch(TorchFunctionMode):
        def __torch_function__(self, func: Any, _: Any, args: Any = (), kwargs: Any = None) -> Any:
            result = func(*args, **(kwargs or {}))
            if isinstance(result, torch.Tensor) and not result._is_view():
                sizes.append(result.numel())
            return result

    with Watch():
        values, indices = function(by_sorting, queries, documents, k, chunk)
    return values, indices, max(sizes)
