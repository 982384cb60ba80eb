"""What the checks of lesson 16 try, and how they tell a right answer."""

import math
from typing import Any

from course_lib.lessons.shared.ladder_cases import (
    Cases,
    rows_of,
    short_of_a_search,
    with_answer,
)
from course_lib.teaching.cute_checks import Output


def small_bounds() -> dict[str, int]:
    row, k, answers = [3, 1, 4, 2, 9, 8, 7, 5, 2, 6, 1, 0, 4, 3, 2, 1], 3, {}
    ways = {"A": [row[i : i + 4] for i in range(0, 16, 4)], "B": [row[i::4] for i in range(4)]}
    for name, groups in ways.items():
        bound = answers[f"{name}: bound"] = sorted(map(max, groups))[-k]
        answers[f"{name}: survivors"] = sum(score >= bound for score in row)
    return answers


def key_for(score: float) -> int:
    """The key of a float32 that is not NaN."""
    import torch

    return int(math.copysign(torch.tensor(abs(score)).view(torch.int32).item(), score))


def tile_cases() -> Cases:
    for n in (1024, 1536, 4096):
        yield rows_of("normal", 1, n)[0], Output(n)


def maxima_cases() -> Cases:
    """Different keys, and then keys with many ties."""
    distinct = rows_of("normal", 1, 128)[0].argsort().int() * 7 - 500
    for keys, rank in ((distinct, 1), (distinct, 128), (distinct // 100, 40)):
        yield keys, Output(128, "int32"), rank


def kth_key(keys: Any, _: Output, rank: int) -> Any:
    return keys.sort(descending=True).values[rank - 1].expand(len(keys))


def histogram_cases() -> Cases:
    for seed in (1, 2):
        yield (rows_of("normal", 1, 128, seed)[0] * 3).abs().int(), Output(128, "int32")


def marking_cases() -> Cases:
    for kind, each, bound in (
        ("few_values", 4, 1.0),
        ("normal", 12, -0.5),
        ("signed_zeros", 8, 0.0),
        ("three_finite", 8, -math.inf),
        ("nan_heavy", 32, 0.25),
    ):
        yield rows_of(kind, 5, each), Output(5, "int32"), key_for(bound)


def masks_of(x: Any, _: Output, bound: int) -> Any:
    import torch

    least = torch.tensor(abs(bound)).int().view(torch.float32) * (-1 if bound < 0 else 1)
    return (((x >= least) | x.isnan()).long() << torch.arange(x.shape[1])).sum(1).int()


def finishing_cases() -> Cases:
    """The last has more survivors than threads, and ties among them."""
    yield with_answer(rows_of("clustered", 1, 516), 48)
    yield with_answer(-rows_of("clustered", 2, 1024), 64)
    yield with_answer(rows_of("clustered", 1, 1024).mul(2000).round(), 110)


def candidates_read(run: Any) -> int:
    return sum(len(run.select(name, "read").accesses) for name in ("survivors", "binned"))


def overflowing_cases() -> Cases:
    yield with_answer(rows_of("normal", 2, 1024), 8)
    flooded = rows_of("normal", 1, 4096)
    flooded.view(8, 128, 4)[:, 5::6] += 10  # 21 threads hold the best 672 scores.
    yield with_answer(flooded, 60)
    greedy = rows_of("normal", 1, 4096)
    greedy.view(8, 128, 4)[:, 5] += 10  # Every bit of one thread's mask is set.
    yield with_answer(greedy, 60)


def no_search_on_ordinary_rows(x: Any, *_: Any) -> float:
    """They come in pairs, and the hard ones do not."""
    return short_of_a_search(x) if len(x) == 2 else math.inf


def bad_guesses() -> Cases:
    """A good guess, one too high, one too low, and a row where only the index decides."""
    x = rows_of("normal", 1, 700)
    for guess in (2.0, 50.0, -50.0):
        yield *with_answer(x, 6), key_for(guess)
    yield *with_answer(x[:, :8].contiguous(), 8), key_for(-50.0)  # no bound lets more than k by
    yield *with_answer(x - 100, 6), key_for(0.0)
    yield *with_answer(rows_of("three_finite", 1, 520), 6), key_for(-math.inf)


def last_rung_cases() -> Cases:
    """Tiny rows; hard ones that end within a tile; the greatest k; the two with the budget."""
    import torch

    kinds = ("normal", "few_nans", "ascending", "three_finite", "relu")
    hard = torch.cat([rows_of(kind, 1, 1100) for kind in kinds])
    yield with_answer(rows_of("normal", 5, 4), 4)
    yield with_answer(hard, 7)
    yield with_answer(hard[:1], 128)
    yield with_answer(rows_of("normal", 2, 4096), 112)


def survivors_listed(run: Any) -> int:
    return len(run.select("survivors", "write").accesses)
