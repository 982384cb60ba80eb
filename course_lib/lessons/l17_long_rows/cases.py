"""What the checks of lesson 17 try, and how they tell a right answer."""

import math
from typing import Any

from course_lib.lessons.shared.ladder import buffers
from course_lib.lessons.shared.ladder_cases import (
    Cases,
    rows_of,
    with_answer,
)
from course_lib.teaching.cute_checks import Output

FLOODED = 4352  # The length of the row whose survivors do not fit.


def sample_figures() -> dict[str, int]:
    k, tiles, rank = 64, 8, 21
    return {
        "winners in the sample, on average": k // tiles,
        "survivors with rank 21": rank * tiles,
        "survivors with rank 64": k * tiles,
        "fewest winners in the sample with which rank 21 can fail": rank,
    }


def dealing_cases() -> Cases:
    for tiles in (1, 2, 5):
        yield Output((128, 32), "int32"), tiles


def first_tile_columns(_: Output, tiles: int) -> Any:
    import torch

    columns = torch.arange(4096 * tiles).view(32, tiles, 128)[:, 0]
    return columns.reshape(8, 128, 4).transpose(0, 1).reshape(128, 32).int()


def cluster_cases() -> Cases:
    """Two blocks; three, one with more survivors than threads; a full list; and an overfull one."""
    yield with_answer(rows_of("normal", 1, 4100), 9)
    lopsided = rows_of("normal", 1, 8448)
    lopsided.view(-1, 3, 128)[:2, 1] += 10
    yield with_answer(lopsided, 100)
    full = rows_of("normal", 1, 4608)
    full[0, :512] = 100
    yield with_answer(full, 7)
    flooded = rows_of("normal", 1, FLOODED)
    flooded.view(-1, 2, 128)[:6, 1] += 10
    yield with_answer(flooded, 7)


def barriers_allowed(x: Any, *_: Any) -> float:
    """The search would mend a wrong total, so it may run only on the row that needs it."""
    return math.inf if x.shape[1] == FLOODED else 9


def leaving_cases() -> Cases:
    yield with_answer(rows_of("normal", 1, 4100), 9)
    yield with_answer(rows_of("normal", 2, 8200), 20)


def group_cases() -> Cases:
    for kind, rows, n in (("normal", 1, 1024), ("below_fp16", 2, 1300), ("few_nans", 2, 2052)):
        yield rows_of(kind, rows, n), Output((rows, -(-n // 1024) * 4))


def maxima_of(x: Any, maxima: Any) -> Any:
    import torch

    padded = torch.nn.functional.pad(x, (0, maxima.shape[1] * 256 - x.shape[1]), value=-torch.inf)
    return padded.view(len(x), -1, 256).amax(2)


def three_launch_cases() -> Cases:
    for rows, n, k in ((4, 2048, 3), (2, 5124, 18)):
        x = rows_of("normal", rows, n)
        yield x, *buffers("dependent_launch", x, k)


def two_looks(x: Any, values: Any, *_: Any) -> int:
    """Requests: 2 for each group, and under 8 for each of the k best, which a search would need."""
    return 2 * len(x) * -(-x.shape[1] // 256) + 7 * math.prod(values.shape)


def ordinary_launches(run: Any) -> int:
    return sum(not launch.dependent for launch in run.launches)
