"""The Triton path, for any card, dtype, D and strides: `topk`'s maxima first, on computed scores.

1. The product's epilogue keeps only the best score of each group of 32 rows.
2. `topk` picks each query's k best groups. A row outside them is beaten by k others.
3. A second look scores the rows of those groups again, and `topk` picks from them.

If all the scores fit in memory, a group is one row, and step 2 gives the answer.
"""

from typing import Any, NamedTuple

import torch
from torch import Tensor

from course_lib.interop.readonly import ConstTensorWrapper
from course_lib.topk.api import topk
from course_lib.topk.integers import ceil_div, log2

from .blockwise import LEAST_WORKSPACE
from .plan import FEW_SCORES, allowance

GROUP = 32
FEWEST_QUERIES = 16  # in a turn, since each turn reads the whole corpus


class Tiling(NamedTuple):
    queries: int
    rows: int
    columns: int
    stages: int = 3

    def options(self) -> dict[str, Any]:
        tile = {"TILE_Q": self.queries, "TILE_N": self.rows, "TILE_D": self.columns}
        return tile | {"num_stages": self.stages, "enable_fp_fusion": True}


# By the bytes of a number, and from few queries to many. The second look takes the first.
# With more stages, Triton 3.6 and 3.8 refill a tile that `wgmma` is still reading, if the loop
# also squares that tile.
TILINGS = {
    2: [Tiling(16, 64, 32, stages=1), Tiling(64, 128, 16, stages=1)],
    4: [Tiling(queries, 128, 32 if queries < 16 else 16) for queries in (1, 4, 16, 32, 64)],
}


class Plan(NamedTuple):
    queries: int  # that are searched at a time
    group: int


def plan_for(q: int, n: int, d: int, itemsize: int, k: int, with_norms: bool) -> Plan | str:
    """How to search, or why cuBLAS and `topk` on blocks would be quicker."""
    row_bytes = d * itemsize
    workspace = max(allowance(q, k, n * row_bytes), LEAST_WORKSPACE)
    floats = workspace // 5  # which leaves `topk` room for its own scratch memory
    if q * n <= FEW_SCORES and not with_norms:
        return "with so few scores and no norms, cuBLAS takes less time to launch"
    if q * (n + d) <= floats:
        return Plan(q, 1)
    if k * max(row_bytes, 4 * GROUP) > n:
        return "k is so much of the corpus that a second look would take too long"
    height = (floats - n * with_norms) // (ceil_div(n, GROUP) + 4 * k * GROUP + d)
    if height < min(q, FEWEST_QUERIES):
        return "the rows are so short that their maxima and norms would take too much memory"
    return Plan(q if height >= q else 1 << log2(height), GROUP)


def read(x: Tensor) -> tuple[ConstTensorWrapper, tuple[int, ...]]:
    return ConstTensorWrapper(x), x.stride()


def by_columns(queries: Tensor) -> Tensor:
    """A column-major copy. In an fp32 product the lanes read a column, which must span the banks.

    Its stride is a multiple of 16, or Triton would compile one kernel for those and one for others.
    """
    q, d = queries.shape
    return queries.new_empty_strided((q, d), (1, 16 * ceil_div(q, 16))).copy_(queries)


def search(
    queries: Tensor, corpus: Tensor, k: int, metric: str, group: int
) -> tuple[Tensor, Tensor]:
    """The k best rows of the corpus for each query."""
    from .triton_kernels import maxima_kernel, second_look_kernel  # not every system has Triton

    (q, d), n, largest = queries.shape, corpus.shape[0], metric != "l2"
    tilings = TILINGS[corpus.itemsize]
    tiling = next((one for one in tilings if one.queries >= q), tilings[-1])
    tiled = by_columns(queries) if corpus.itemsize == 4 and tiling.queries > 1 else queries
    maxima = queries.new_empty(q, ceil_div(n, group), dtype=torch.float32)
    terms = maxima.new_empty(n + q) if group > 1 and metric != "dot" else None
    programs = ceil_div(q, tiling.queries) * ceil_div(n, tiling.rows)
    maxima_kernel[programs,](
        *read(tiled), *read(corpus), q, n, d, maxima, terms, metric, group, **tiling.options()
    )
    if group == 1:
        return topk(maxima, k, largest=largest)

    # In the order of the corpus, so that the lowest index still wins a tie.
    groups = topk(maxima, k, largest=largest, sorted=False).indices.sort().values
    scores, rows = maxima.new_empty(q, k * group), groups.new_empty(q, k * group)
    tiling = tilings[0]
    second_look_kernel[q * ceil_div(k * group, tiling.rows),](
        *read(queries), *read(corpus), k, n, d, groups, terms, scores, rows, metric, group,
        **tiling.options(),
    )  # fmt: skip
    values, places = topk(scores, k, largest=largest)
    return values, rows.gather(1, places)
