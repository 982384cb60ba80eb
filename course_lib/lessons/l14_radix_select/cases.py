"""What the checks of lesson 14 try, and how they tell a right answer."""

from collections.abc import Iterator
from typing import Any

Case = tuple[Any, ...]


def digits_by_hand() -> dict[str, Any]:
    keys, k = [47, 83, 52, 58, 19, 52, 91, 55, 50, 52], 6
    threshold = sorted(keys, reverse=True)[k - 1]
    best = sorted(range(len(keys)), key=lambda i: -keys[i])[:k]
    return {
        "the pivot of the tens": threshold // 10,
        "winners still to find after the first pass": k - sum(key >= 60 for key in keys),
        "the threshold": threshold,
        "indices of the winners that equal it": [i for i in best if keys[i] == threshold],
    }


def ints(values: list[int], bits: int = 32) -> Any:
    import torch

    return torch.tensor(values, dtype=getattr(torch, f"int{bits}"))


def row(kind: str, n: int, bits: int = 32, k: int = 8) -> Any:
    from course_lib.teaching.hard_inputs import make

    return make(kind, 1, n, ints([], bits).dtype, k=k)[0]


def keys_and_places() -> Iterator[Case]:
    yield ints([0x1234, 0x0102, 0x7FFF, 0], 16), 1
    yield ints([-128, -1, 0, 127], 8), 0
    yield ints([0x1234, -0x1234, 0x7FFF, -0x8000], 16), 0
    yield from ((row("random_bits", 16), place) for place in (0, 2))
    yield from ((row("random_bits", 32, 64), place) for place in (0, 3, 7))


def histograms() -> Iterator[Case]:
    yield from ((ints([3, 1, 4, 2]), k) for k in (1, 3, 6, 10))
    yield from ((ints([0, 2, 0, 0, 5, 0, 1, 0]), k) for k in (1, 2, 6, 7))
    yield row("random_bits", 256) & 63, 1000


def keys_and_ks() -> Iterator[Case]:
    yield from [(ints([5, 9, 2, 6], 8), 2), (ints([-5, -9, -2, -6], 8), 3)]
    yield from [(ints([4, 5, 5, 5], 8), 2), (ints([-128, 127, -128, 0], 8), 4)]
    yield from [(row("near_ties", 64), 9), (row("random_bits", 128, 16), 1)]
    yield row("few_values", 64, 64), 40


def separates(threshold: Any, keys: Any, k: int) -> None:
    found = threshold.item()
    reach, exceed = int((keys >= found).sum()), int((keys > found).sum())
    assert reach >= k, f"Only {reach} keys reach the threshold {found}, and k is {k}."
    assert exceed <= k, f"{exceed} keys exceed the threshold {found}, and k is only {k}."


def keys_to_compact() -> Iterator[Case]:
    yield ints([7, 1, 9, 3]), 5, 0
    yield ints([5, 9, 5, 1]), 5, 1
    yield ints([5, 5, 5, 8, 2, 5, 9, 0]), 5, 2
    yield ints([-3, -3, -3, -3]), -3, 4
    yield ints([4, 6, 4, 4]), 4, 0
    yield row("random_bits", 1024) >> 29, 1, 77


def keys_to_count() -> Iterator[Case]:
    yield from ((row("random_bits", n), tile) for n, tile in [(32, 32), (20, 32), (64, 32)])
    yield from [(row("constant", 96), 32), (row("normal", 1000), 128)]


def grouped_keys() -> Iterator[Case]:
    yield ints([3, 1, 9, 8, 2, 4, 0, 5]), 2, 2
    yield ints([-3, -1, -9, -8, -7, -7, -2, -4, -6, -5, 0]), 3, 2
    yield row("lowest", 45), 5, 4
    yield row("at_the_end", 301, k=3), 3, 8
    yield row("few_values", 1000), 7, 16


def in_index_order(keys: Any, k: int, _group: int) -> Any:
    return keys.argsort(descending=True, stable=True)[:k].sort().values.int()


def once_and_k_groups(keys: Any, k: int, group: int) -> float:
    return (len(keys) + k * group) / len(keys)
