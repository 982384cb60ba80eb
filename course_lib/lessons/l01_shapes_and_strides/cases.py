"""What the checks of lesson 01 try, and how they tell a right answer."""

import random
from typing import Any

from course_lib.layout import Layout
from course_lib.lessons.shared.layout_cases import (
    Case,
    read_through,
    some_sizes,
    some_strides,
)


def broadcast_case(rng: random.Random, rank: int) -> Case:
    target = some_sizes(rng, rank)
    shape = tuple(rng.choice([1, extent]) for extent in target[rng.randrange(rank) :])
    return Layout(shape, some_strides(rng, len(shape))), target


def window_case(rng: random.Random, rank: int) -> Case:
    width = rng.randint(2, rank + 2)
    return rng.sample(range(100), width + rng.randint(1, 5 * rank)), width, rng.randint(1, 3)


def windows_of(signal: list[int], width: int, hop: int) -> dict[str, Any]:
    return {"windows": [signal[i : i + width] for i in range(0, len(signal) - width + 1, hop)]}


def windows_and_storage(function: Any, signal: list[int], width: int, hop: int) -> dict[str, Any]:
    storage, layout = function(list(signal), width, hop)
    count = len(windows_of(signal, width, hop)["windows"])
    held = read_through(storage, layout, (count, width))
    return {"windows": [held[w::count] for w in range(count)], "stored": len(storage)}
