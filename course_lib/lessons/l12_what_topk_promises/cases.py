"""What the checks of lesson 12 try, and how they tell a right answer."""

import itertools
import math
from collections.abc import Iterator
from typing import Any

from course_lib.examples.promises import half_bits
from course_lib.lessons.shared.score_cases import Case, noise
from course_lib.teaching.checking.runner import Failed
from course_lib.teaching.triton_checks import describe_case

INF, NAN = math.inf, math.nan


def winners_by_contract() -> dict[str, list[int]]:
    import torch

    from course_lib.topk.reference import by_sorting

    calls = [
        ([2.0, 5.0, 2.0, 5.0], 3, True),
        ([INF, 1.0, NAN, 7.0], 2, True),
        ([NAN, 3.0, -INF, 3.0], 3, False),
        ([-0.0, -1.0, 0.0], 2, True),
        ([-INF, -INF, 4.0, -INF], 3, True),
    ]
    winners = {}
    for scores, k, largest in calls:
        _, indices = by_sorting(torch.tensor(scores), k, largest=largest)
        winners[f"{scores}, k={k}, largest={largest}"] = indices.tolist()
    return winners


def comparisons_of_bits() -> dict[str, bool]:
    pairs = [(2.0, 1.5), (INF, 60000.0), (1.0, -2.0), (-1.0, -2.0), (0.0, -0.0)]
    return {f"bits({a}) > bits({b})": half_bits(a) > half_bits(b) for a, b in pairs}


def rows_to_rank() -> Iterator[Case]:
    import torch

    from course_lib.teaching import hard_inputs

    for largest in (True, False):
        for scores in ([1.0, 3.0, 2.0], [5.0, 5.0, 5.0], [1.0, NAN, INF], [-0.0, 0.0, -NAN]):
            yield torch.tensor(scores), 2, -1, largest
        yield torch.ones(40), 3, 0, largest  # long enough for an unstable sort to show
        yield torch.tensor([3, 0, 255], dtype=torch.uint8), 2, 0, largest
        yield noise(3, 4), 2, 0, largest
        yield noise(2, 5), 0, 1, largest
        yield hard_inputs.make("mixed", 28, 200, torch.float16, largest=largest), 40, -1, largest


def keeps_the_contract(answer: Any, *call: Any) -> None:
    from course_lib.teaching.judge import fault

    if problem := fault(call[0], answer, *call[1:]):
        raise Failed(f"Your answer breaks the contract: {problem}.")


def describe_call(x: Any, k: int, dim: int, largest: bool) -> str:
    return f"{describe_case(x)}, k={k}, dim={dim}, largest={largest}"


def every_kind_of_float(dtype: Any) -> Any:
    """Zeros, subnormals, neighbours, infinities and NaNs of both signs, and random bits."""
    import torch

    from course_lib.topk.keys import bits_of

    edges = bits_of(torch.tensor([0.0, -0.0, 1.0, -1.0, INF, -INF], dtype=dtype))
    whole = torch.iinfo(edges.dtype)
    generator = torch.Generator().manual_seed(0)
    random = torch.randint(whole.min, whole.max, (140,), generator=generator, dtype=edges.dtype)
    return torch.cat([edges, edges + 1, edges - 1, random]).view(dtype)


def floats_to_key() -> Iterator[Case]:
    import torch

    for values in ([1.0, 2.0], [-1.0, -2.0, 3.0], [0.0, -0.0], [INF, NAN, -NAN]):
        yield (torch.tensor(values),)
    for dtype in (torch.float16, torch.bfloat16, torch.float32):
        yield (every_kind_of_float(dtype),)


def values_to_key() -> Iterator[Case]:
    import torch

    for largest in (True, False):
        yield torch.tensor([-1.5, 2.0, -0.0, 0.0, NAN, -INF]), largest
        yield torch.tensor([5, -(2**31), 2**31 - 1, -1, 0], dtype=torch.int32), largest
        yield torch.tensor([3, 200, 0, 255, 127, 128], dtype=torch.uint8), largest
    for largest in (True, False):  # Every byte, and in wider types the neighbours of each edge.
        yield torch.arange(-128, 128, dtype=torch.int8), largest
        yield torch.arange(256, dtype=torch.uint8), largest
        yield every_kind_of_float(torch.bfloat16), largest
        for dtype in (torch.int16, torch.int32, torch.int64):
            least, most = torch.iinfo(dtype).min, torch.iinfo(dtype).max
            starts = least, -2, most - 3
            yield torch.tensor([s + i for s in starts for i in range(4)], dtype=dtype), largest


def require_order(keys: Any, names: list[str], ranks: list[Any]) -> None:
    """`keys` must compare as `ranks` do. It is enough to look at neighbours in rank."""
    order, keys = sorted(range(len(ranks)), key=ranks.__getitem__), keys.tolist()
    for low, high in itertools.pairwise(order):
        tie = ranks[low] == ranks[high]
        if not (keys[high] == keys[low] if tie else keys[high] > keys[low]):
            raise Failed(
                f"{names[high]} must {'tie with' if tie else 'beat'} {names[low]}, but they get "
                f"{keys[high]:,} and {keys[low]:,}."
            )


def in_contract_order(keys: Any, x: Any, largest: bool = True) -> None:
    from course_lib.topk.keys import bits_of, ordered_keys

    names = [
        f"the NaN with bits {bits % 256**x.itemsize:#x}" if math.isnan(value) else repr(value)
        for value, bits in zip(x.tolist(), bits_of(x).tolist(), strict=True)
    ]
    require_order(keys, names, [rank if largest else -rank for rank in ordered_keys(x).tolist()])


def pairs_to_pack() -> Iterator[Case]:
    import torch

    keys = [-(2**31), -70_000, -1, 0, 1, 2, 2**31 - 1]
    indices = [0, 1, 5, 65_536, 2**31 - 1]
    for pairs in ([(4, 0), (7, 1)], [(4, 0), (4, 1)], list(itertools.product(keys, indices))):
        yield (torch.tensor(pairs, dtype=torch.int32),)


def in_order_and_reversible(result: Any, pairs: Any) -> None:
    packed, unpacked = result
    names = [f"key {key:,} at index {index:,}" for key, index in pairs.tolist()]
    require_order(packed, names, [(key, -index) for key, index in pairs.tolist()])
    for name, index, back in zip(names, pairs[:, 1].tolist(), unpacked.tolist(), strict=True):
        if back != index:
            raise Failed(f"`unpack_index` gives {back:,} for {name}.")


def rows_with_a_winner() -> Iterator[Case]:
    import torch

    from course_lib.teaching import hard_inputs

    yield torch.tensor([[1.0, 7.0, 3.0, 7.0]]), 4
    yield torch.tensor([[-INF, -INF, -INF], [-5.0, -2.0, -9.0]]), 4
    yield torch.tensor([[INF, 2.0, 0.0, 1.0, 3.0, -NAN, NAN], [-1.0, -0.0, *[0.0] * 5]]), 4
    yield hard_inputs.make("mixed", 28, 75), 32


def first_of_a_stable_sort(x: Any, block: int) -> Any:
    return x.argsort(dim=1, descending=True, stable=True)[:, 0]


def sorting_with(body: str) -> str:
    return (
        f"def by_sorting(input, k, dim=-1, largest=True):\n    {body}\n"
        "    indices = order.narrow(dim, 0, k)\n    return values_at(input, dim, indices), indices"
    )
