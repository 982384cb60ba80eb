"""What the checks of lesson 02 try, and how they tell a right answer."""

import random

from course_lib.layout import Coord, Shape, idx2crd, size, unflatten
from course_lib.lessons.shared.layout_cases import (
    Case,
    nest,
    some_sizes,
    some_strides,
)


def flat_index_case(rng: random.Random, rank: int) -> Case:
    sizes = some_sizes(rng, rank)
    return rng.randrange(size(sizes) + 3), sizes


def nested_index_case(rng: random.Random, rank: int) -> Case:
    shape = nest(rng, some_sizes(rng, rank + 1))
    return rng.randrange(size(shape)), shape


def some_coordinate(rng: random.Random, shape: Shape, gaps: float = 0, top: bool = True) -> Coord:
    """A coordinate that stops short of the leaves here and there, with `None` in some places."""
    if isinstance(shape, tuple) and (top or rng.random() < 0.7):
        return tuple(some_coordinate(rng, mode, gaps, top=False) for mode in shape)
    return None if rng.random() < gaps else rng.randrange(size(shape))


def coordinate_case(rng: random.Random, rank: int) -> Case:
    index, shape = nested_index_case(rng, rank)
    return rng.choice([idx2crd(index, shape), some_coordinate(rng, shape)]), shape


def tiling_case(rng: random.Random, rank: int) -> Case:
    height, width, down, across = (rng.randint(2, rank + 2) for _ in range(4))
    return height * down, width * across, height, width


def slice_case(rng: random.Random, rank: int) -> Case:
    _, shape = nested_index_case(rng, rank)
    return some_coordinate(rng, shape, 0.4), shape, unflatten(some_strides(rng, rank + 1), shape)
