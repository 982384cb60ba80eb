"""What the checks of lesson 13 try, and how they tell a right answer."""

from collections.abc import Iterator
from typing import Any

from course_lib.examples.comparators import run_network

FOUR_WIRES = [(0, 1), (2, 3), (0, 2), (1, 3), (1, 2)]


Case = tuple[Any, ...]


def wires_by_hand() -> dict[str, Any]:
    values = [2, 7, 9, 4]
    return {
        "the wires after the first two comparators": run_network(FOUR_WIRES[:2], values),
        "the wires after the first four": run_network(FOUR_WIRES[:4], values),
        "comparators that run on the sorted input [9, 7, 4, 2]": len(FOUR_WIRES),
    }


def tile(rows: int, n: int, wide: bool = False) -> Any:
    """Irregular integers, with repeats. The wide ones overflow when two are added."""
    import torch

    generator = torch.Generator().manual_seed(rows + n)
    x = torch.randint(-2 * n, 2 * n, (rows, n), generator=generator)
    return x * (2**62 // n - 1) if wide else x.int()


def bitonic_tile(rows: int, n: int, run: int, wide: bool = False) -> Any:
    """Stretches of `run` elements that fall and then rise, each rotated by a different amount."""
    import torch

    halves = tile(rows, n, wide).view(-1, 2, run // 2).sort().values
    stretches = torch.cat([halves[:, 0].flip(1), halves[:, 1]], dim=1)
    return torch.stack([s.roll(i) for i, s in enumerate(stretches)]).view(rows, n)


def tiles_and_distances() -> Iterator[Case]:
    yield from [(tile(1, 4), 1), (tile(1, 4), 2), (tile(2, 8), 2), (tile(4, 64, wide=True), 16)]


def tiles_and_steps() -> Iterator[Case]:
    yield from [(tile(1, 2), 1, 2), (tile(1, 4), 1, 2), (tile(1, 8), 2, 8), (tile(2, 8), 1, 4)]
    yield tile(4, 64, wide=True), 4, 16


def tiles_to_merge() -> Iterator[Case]:
    for rows, n, run in [(1, 2, 2), (1, 4, 4), (1, 8, 4), (2, 8, 8), (4, 64, 16)]:
        yield bitonic_tile(rows, n, run, wide=n > 8), run


def tiles_and_ks() -> Iterator[Case]:
    yield from [(tile(1, 4), 2), (tile(1, 8), 2), (tile(2, 8), 8), (tile(2, 16), 4)]
    yield from [(tile(2, 8), 1), (tile(4, 64, wide=True), 8)]


def comparators_allowed(x: Any, k: int) -> int:
    """Sorting runs of k, then for each element dropped a maximum and its share of a merge."""
    (rows, n), levels = x.shape, k.bit_length() - 1
    return int(rows * (n * levels * (levels + 1) // 4 + (n - k) * (2 + levels) // 2))


def scores(kind: str, rows: int, n: int, k: int) -> Any:
    from course_lib.teaching.hard_inputs import make

    return make(kind, rows, n, k=k)


def short_rows() -> Iterator[Case]:
    import torch

    yield torch.tensor([[2.0, 7.0, 1.0, 5.0]]), 2
    yield torch.tensor([[-2.0, -7.0, -1.0]]), 2
    yield torch.tensor([[1.0, 4.0, 2.0, 3.0], [8.0, 5.0, 7.0, 6.0]]), 3
    yield scores("three_finite", 2, 13, 6), 6
    yield scores("mixed", 9, 27, 5), 5


def long_rows() -> Iterator[Case]:
    import torch

    yield torch.tensor([[2.0, 7.0, 1.0, 5.0]]), 2, 4
    yield torch.tensor([[9.0, 1.0, 2.0, 3.0, 8.0, 0.0, 4.0, 5.0]]), 2, 4
    yield torch.tensor([[-5.0, -1.0, -2.0, -3.0, -8.0, -0.5, -4.0]]), 4, 4
    yield scores("three_finite", 2, 21, 8), 8, 8
    yield scores("mixed", 4, 75, 4), 4, 32


def by_sorting(x: Any, k: int, *_: int) -> Any:
    return x.argsort(dim=1, descending=True, stable=True)[:, :k]
