"""What the checks of lesson 10 try, and how they tell a right answer."""

from collections.abc import Iterator
from typing import Any

from course_lib.lessons.shared.score_cases import Case, noise


def lanes_by_hand() -> dict[str, Any]:
    n, block, stride = 21, 8, 3
    programs = [range(start, start + block) for start in range(0, n, block)]
    return {
        "programs in the grid": len(programs),
        "i in lane 2 of program 1": programs[1][2],
        "offset from x that this lane loads": programs[1][2] * stride,
        "lanes of the last program that the mask turns off": sum(i >= n for i in programs[-1]),
    }


def vectors_to_scale() -> Iterator[Case]:
    yield noise(4), 2.0, 4
    yield noise(8), -3.0, 4
    yield noise(10), 0.5, 4
    yield noise(7, 3)[:, 1], 2.0, 8
    yield noise(1), 4.0, 16
    yield noise(301, 5)[1:, 2], -1.5, 128


def vectors_to_difference() -> Iterator[Case]:
    yield from ((noise(n), block) for n, block in [(5, 4), (7, 4), (4, 4), (2, 8), (300, 64)])


def matrices_to_copy() -> Iterator[Case]:
    yield noise(2, 2), 2
    yield noise(4, 2).T, 2
    yield noise(3, 4), 4
    yield noise(4, 3), 4
    yield noise(1, 5).expand(3, 5), 2
    yield noise(41, 75)[2:, 1::2].T, 16


def rows_to_reduce() -> Iterator[Case]:
    yield noise(2, 4), 4
    yield noise(2, 3, around=-100), 4
    yield noise(3, 11, around=100), 4
    yield noise(9, 3).T, 4
    yield noise(2, 1, around=-100) * 1e36, 8
    yield noise(6, 601)[1:, 1::2], 64


def contiguous_rows() -> Iterator[Case]:
    return ((x.contiguous(), block) for x, block in rows_to_reduce())


def points(count: int, *ranges: tuple[float, float]) -> Any:
    import torch

    low, high = torch.tensor(ranges).T
    draws = torch.rand(count, len(ranges), generator=torch.Generator().manual_seed(count))
    return ((low + draws * (high - low)) * 64).round() / 64


def images_and_points() -> Iterator[Case]:
    inside, beyond = (0.0, 1.0), (-0.3, 1.3)
    yield noise(2, 2), points(2, (0.3, 0.7), (0.3, 0.7))
    yield noise(3, 4), points(5, inside, inside)
    yield noise(1, 1), points(3, beyond, beyond)
    yield noise(21, 18)[1:, ::2].T, points(600, beyond, beyond)


def mipmaps_and_points() -> Iterator[Case]:
    inside, beyond = (0.0, 1.0), (-0.3, 1.3)
    yield [noise(2, 4), noise(1, 2)], points(3, inside, inside, inside)
    levels = [noise(9, 13), noise(6, 4).T, noise(5, 6)[1::2, ::2], noise(1, 1)]
    yield levels, points(6, inside, inside, (0, 3))
    yield levels, points(600, beyond, beyond, (-1, 4.5))


def mipmap_in_torch(levels: Any, where: Any) -> Any:
    from course_lib.examples.mipmap import by_grid_sample

    return by_grid_sample(levels, where)


def image_in_torch(image: Any, where: Any) -> Any:
    from torch.nn import functional

    return mipmap_in_torch([image], functional.pad(where, (0, 1)))
