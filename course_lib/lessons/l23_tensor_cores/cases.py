"""What lesson 23's checks try."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING, Any

from course_lib.layout import Layout, rank, size
from course_lib.lessons.shared.gemm_cases import gemm_case, operands
from course_lib.teaching.checking.runner import Failed
from course_lib.teaching.cute_checks import Output

if TYPE_CHECKING:
    from torch import Tensor

Cases = Iterator[tuple[Any, ...]]


def cells_of_a_lane(make_layout: Callable[[], Layout], lane: int) -> list[tuple[int, int]]:
    """The (row, column) of each of a lane's values."""
    layout = make_layout()
    if not isinstance(layout, Layout) or rank(layout) != 2 or list(map(size, layout)) != [32, 8]:
        raise Failed("Return a Layout with two modes: 32 lanes, and 8 values.")
    return [divmod(layout(lane, value), 16)[::-1] for value in range(8)]


def cells_by_the_manual(lane: int) -> list[tuple[int, int]]:
    quad, place = divmod(lane, 4)
    return [(quad + 8 * (v // 2 % 2), 2 * place + v % 2 + 8 * (v // 4)) for v in range(8)]


def direct_cases() -> Cases:
    yield gemm_case(64, 64, 16)
    yield gemm_case(192, 128, 80)
    yield gemm_case(65 * 64, 64, 16)  # a grid that is slightly too small loses a whole tile
    yield gemm_case(64, 65 * 64, 16)


def staged_cases() -> Cases:
    yield gemm_case(128, 256, 128)


def pipelined_cases() -> Cases:
    from course_lib.examples.gemm.tiles import Tiling

    yield gemm_case(32, 64, 128, Tiling(32, 64, stages=4))  # fewer steps than stages
    yield gemm_case(64, 192, 448, Tiling(32, 64, stages=3))


def a_barrier_a_step(a: Tensor, *_: Any) -> int:
    """One to spare, and the two of `store_tile`."""
    return a.shape[1] // 64 + 3


def score_cases() -> Cases:
    """The padding would win if it were counted, and most true maxima are negative."""
    import torch

    for valid in (128, 77, 41):
        bias = torch.randint(-999, -700, (128,), generator=torch.Generator().manual_seed(valid))
        bias[valid:] = 999
        yield *operands(128, 128, 32), bias.float(), Output((128, 2)), valid


def tile_maxima(a: Tensor, b: Tensor, bias: Tensor, _: Any, valid: int) -> Tensor:
    scores = a.float() @ b.float().T + bias
    scores[:, valid:] = -float("inf")
    return scores.unflatten(1, (-1, 64)).amax(2)


def ragged_cases() -> Cases:
    for m, n, k in [(3, 5, 7), (70, 33, 150), (37, 131, 67)]:
        yield *operands(m, n, k), (32, 64)
