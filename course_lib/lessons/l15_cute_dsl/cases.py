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


def bias_cases() -> Cases:
    for rows, columns in ((2, 5), (1, 1), (3, 128), (5, 300)):
        yield scores(rows, columns), scores(columns), Output((rows, columns))
    yield scores(4, 200)[:, 3:140], scores(137), Output((4, 137))
    yield scores(3, 131).half(), scores(131).half(), Output((3, 131), "float16")


def after_a_warm_up(launch: Any, *case: Any) -> Any:
    """Call a function on tiny tensors of the same dtypes, for free, and then on the case."""

    def tiny(argument: Any) -> Any:
        if isinstance(argument, Output):
            modes = len(argument.shape) if isinstance(argument.shape, tuple) else 1
            return Output((2,) * modes, argument.dtype)
        return argument.new_zeros((2,) * argument.ndim)

    launch(*map(tiny, case), warm_up=True)
    return launch(*case)


def after_a_warm_up_in_float32(launch: Any, *case: Any) -> Any:
    """The same, in a program that has used float32 before, whatever the case's dtype."""
    launch(scores(2, 2), scores(2), Output((2, 2)), warm_up=True)
    return after_a_warm_up(launch, *case)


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


def adding_cases() -> Cases:
    for shape in ((32, 64), (13, 64), (32, 72), (70, 100)):
        yield scores(*shape), scores(*shape).flip(0, 1) + 3, Output(shape)


def tile_requests(a: Any, *_: Any) -> int:
    """A warp's request covers 2 rows of 64 floats."""
    return int(-(-a.shape[0] // 2) * -(-a.shape[1] // 64))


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


def argmax_cases() -> Cases:
    """Winners anywhere, then ties within and between warps, then rows that are all ties."""
    for rows, length in ((3, 7), (1, 1), (6, 129), (9, 1000)):
        yield with_planted_winners(rows, length), Output(rows, "int64")
    tied = (scores(12, 700) // 8).clamp(max=0)
    yield tied[:, 3:], Output(12, "int64")
    tied = tied[:3, :300].clone()
    tied[0], tied[1], tied[2, :290] = -float("inf"), 5, -float("inf")
    yield tied, Output(3, "int64")


def argmax_sectors(x: Any, _: Output) -> int:
    """A request for 32 neighbours touches 5 sectors if it starts in the middle of one."""
    return int(x.shape[0] * (5 * -(-x.shape[1] // 32) + 1))
