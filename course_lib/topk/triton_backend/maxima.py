"""Group maxima: one cheap pass after which most of a row need never be read again.

Cut a row into groups of neighbours and rank the groups by their maxima, the lower group winning a
tie. An element outside the k best groups is beaten by each of their k maxima, so it cannot win.
"""

from __future__ import annotations

import triton
import triton.language as tl

from course_lib.topk.integers import ceil_div
from course_lib.topk.triton_backend.rows import Rows, View, band_and_tile, band_for, load_keys

TILE = 4096
WARPS = 4


@triton.jit(do_not_specialize=["rows"])
def maxima_kernel(
    data: tl.const, view: View, rows: tl.tensor, width: tl.tensor, maxima: tl.tensor,
    GROUP: tl.constexpr, ROWS: tl.constexpr, TILE: tl.constexpr,
) -> None:  # fmt: skip
    row, group, inside = band_and_tile(view, rows, width, ROWS, TILE)
    index = group[:, :, None] * GROUP + tl.arange(0, GROUP)[None, None, :]
    keys = load_keys(data, view, row[:, :, None], index)
    tl.store(maxima + row * width + group, tl.max(keys, axis=2), inside)


def group_count(n: int, group: int) -> int:
    """Rounded up to 16 so that the maxima load as vectors. Empty groups come last, so they lose."""
    return 16 * ceil_div(n, 16 * group)


def group_maxima(rows: Rows, group: int) -> Rows:
    """New rows, of the greatest key in each `group` neighbours of the whole `rows`."""
    width, band = group_count(rows.n, group), band_for(rows.side_by_side)
    maxima = rows.scratch(width, rows.key_dtype)
    tile, warps = (TILE, WARPS) if rows.n * band >= TILE else (1024, 1)
    rows.launch_in_bands(
        maxima_kernel, width, maxima, group, band=band, size=tile // group, warps=warps
    )
    return rows.moved_to(maxima, largest=True)
