"""Group maxima: one cheap pass after which most of a row need never be read again.

Cut a row into groups of neighbours and rank the groups by their maxima, the lower group winning a
tie. An element outside the k best groups is beaten by each of their k maxima, so it cannot win.
"""

from __future__ import annotations

import triton
import triton.language as tl

from course_lib.topk.triton_backend.rows import Rows, View, load_keys, row_and_part

TILE = 4096
WARPS = 4


@triton.jit(do_not_specialize=["rows"])
def maxima_kernel(
    data: tl.const, view: View, rows: tl.tensor, maxima: tl.tensor, width: tl.tensor,
    GROUP: tl.constexpr, GROUPS: tl.constexpr, ROWS: tl.constexpr,
) -> None:  # fmt: skip
    band, part = row_and_part(view, tl.cdiv(rows, ROWS))
    row = band * ROWS + tl.arange(0, ROWS)[:, None]
    group = part * GROUPS + tl.arange(0, GROUPS)[None, :]
    index = group[:, :, None] * GROUP + tl.arange(0, GROUP)[None, None, :]
    keys = load_keys(data, view, tl.minimum(row, rows - 1)[:, :, None], index)
    tl.store(maxima + row * width + group, tl.max(keys, axis=2), (row < rows) & (group < width))


def group_count(n: int, group: int) -> int:
    """Rounded up to 16 so that the maxima load as vectors. Empty groups come last, so they lose."""
    return 16 * int(triton.cdiv(n, 16 * group))


def band_for(rows: Rows) -> int:
    """How many rows a block reads at once. Columns share sectors, so it takes several of those."""
    return 1 if rows.side_by_side < 2 else 4 if rows.side_by_side < 8 else 16


def group_maxima(rows: Rows, group: int) -> Rows:
    """New rows, of the greatest key in each `group` neighbours of the whole `rows`."""
    width, band = group_count(rows.n, group), band_for(rows)
    maxima = rows.scratch(width, rows.key_dtype)
    tile, warps = (TILE, WARPS) if rows.n * band >= TILE else (1024, 1)
    groups = max(1, tile // (group * band))
    programs = triton.cdiv(rows.count, band) * triton.cdiv(width, groups)
    sizes = (width, group, groups, band)
    rows.launch(maxima_kernel, programs, rows.count, maxima, *sizes, warps=warps)
    return Rows(rows.schedule, maxima, dim=1, largest=True)
