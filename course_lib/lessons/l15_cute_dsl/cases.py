"""What the checks of lesson 15 try, and how they tell a right answer."""

from collections.abc import Iterator
from typing import Any

from course_lib.layout import Layout, count_sectors, requests
from course_lib.teaching.cute_checks import Output

Cases = Iterator[tuple[Any, ...]]


def scores(*shape: int) -> Any:
    """Irregular scores, mostly negative, so that a maximum which starts from zero is wrong."""
    import torch

    generator = torch.Generator().manual_seed(sum(shape))
    return (torch.randn(shape, generator=generator) * 40 - 30).round() / 4


def with_planted_winners(rows: int, length: int) -> Any:
    """Negative rows whose maxima lie in the first column, the last, and places between."""
    x = -scores(rows, length).abs() - 2
    for row in range(rows):
        x[row, (length - 1) * row // max(rows - 1, 1)] = -1 / (row + 1)
    return x


def masking_cases() -> Cases:
    for length in (5, 128, 131, 300):
        x = scores(length)
        yield x, Output(length), x[length // 2].item()


def copy_costs() -> dict[str, int]:
    """What the loads of `copy` cost, for the three ways of sharing 128 floats among a warp."""
    runs, dealt = Layout((32, 4), (4, 1)), Layout((32, 4), (1, 32))
    return {
        "A: requests": len(list(requests(runs))),
        "A: sectors": count_sectors(runs),
        "B: requests": len(list(requests(dealt))),
        "B: sectors": count_sectors(dealt),
        "C: requests": len(list(requests(runs, vector=4))),
        "C: sectors": count_sectors(runs, vector=4),
    }


def negating_cases() -> Cases:
    for shape in ((8, 64), (16, 192)):
        yield scores(*shape), Output(shape)


def lane_cases() -> Cases:
    for rows in (2, 32):
        yield with_planted_winners(rows, 32), Output((rows, 32))


def long_row_cases() -> Cases:
    for rows, length in ((4, 4), (3, 128), (6, 140), (7, 516)):
        yield with_planted_winners(rows, length), Output(rows)


def row_requests(x: Any, _: Output) -> int:
    return int(x.shape[0] * -(-x.shape[1] // 128))


def runner_up_cases() -> Cases:
    for rows, length in ((2, 64), (3, 160)):
        yield with_planted_winners(rows, length), Output(rows)


def runners_up(x: Any, _: Output) -> Any:
    return x.masked_fill(x == x.amax(1, keepdim=True), -float("inf")).amax(1)


def transposing_cases() -> Cases:
    for rows, columns in ((32, 32), (32, 64)):
        yield scores(rows, columns), Output((columns, rows))


def counting_cases() -> Cases:
    for rows in (1, 3):
        yield scores(rows, 32).abs().int() + 1, Output((rows, 32), "int32")


def survivor_cases() -> Cases:
    """A few survivors, then most of a row, then a row in which everything survives."""
    for rows, bound in ((1, 12.0), (2, -9.0), (1, -500.0)):
        yield scores(rows, 512), Output((rows, 512), "int32", fill=-1), bound


def surviving_columns(x: Any, indices: Output, bound: float) -> Any:
    expected = indices.make("cpu")
    for row, kept in enumerate(x >= bound):
        expected[row, : int(kept.sum())] = kept.nonzero().flatten()
    return expected
