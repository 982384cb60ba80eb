"""The two Triton kernels of `maxima_first.py`. They must agree on every score, to the last bit.

So both multiply with `products`, and the second reads the norms that the first has summed: the
order of a `tl.sum` is the compiler's choice, and may differ from one kernel to the next.
"""

from __future__ import annotations

import triton
import triton.language as tl

from course_lib.topk.neighbours import variant

SMALLEST_NORM = tl.constexpr(variant.SMALLEST_NORM)
NAN = tl.constexpr(tl.PropagateNan.ALL)


@triton.jit
def products(
    queries: tl.tensor, query_strides: tl.tuple, query: tl.tensor, wanted: tl.tensor,
    corpus: tl.tensor, corpus_strides: tl.tuple, row: tl.tensor,
    d: tl.tensor, TILE_D: tl.constexpr,
) -> tuple[tl.tensor, tl.tensor, tl.tensor]:  # fmt: skip
    """The dot products (row, query), and each side's sums of squares."""
    column = tl.arange(0, TILE_D).to(tl.int64)
    xs = queries + query[None, :] * query_strides[0] + column[:, None] * query_strides[1]
    cs = corpus + row[:, None] * corpus_strides[0] + column[None, :] * corpus_strides[1]
    dots = tl.zeros((row.shape[0], query.shape[0]), tl.float32)
    xx, cc = tl.zeros(xs.shape, tl.float32), tl.zeros(cs.shape, tl.float32)
    for first in range(0, d, TILE_D):
        inside, start = tl.arange(0, TILE_D) < d - first, tl.cast(first, tl.int64)
        x = tl.load(xs + start * query_strides[1], inside[:, None] & wanted[None, :], 0.0)
        c = tl.load(cs + start * corpus_strides[1], inside[None, :], 0.0)
        dots = tl.dot(c, x, dots, input_precision="ieee")
        xx = tl.fma(x.to(tl.float32), x.to(tl.float32), xx)
        cc = tl.fma(c.to(tl.float32), c.to(tl.float32), cc)
    return dots, tl.sum(xx, 0), tl.sum(cc, 1)


@triton.jit
def term_of(squares: tl.tensor, METRIC: tl.constexpr) -> tl.tensor:
    """What a norm brings to the scores. `kernels/metrics.py` has the formulas."""
    if METRIC == "cosine":
        squares = tl.div_rn(1.0, tl.maximum(tl.sqrt_rn(squares), SMALLEST_NORM, NAN))
    return squares


@triton.jit
def scores_of(
    dots: tl.tensor, query_terms: tl.tensor, row_terms: tl.tensor, METRIC: tl.constexpr
) -> tl.tensor:
    if METRIC == "cosine":
        dots = dots * row_terms[:, None] * query_terms[None, :]
    elif METRIC == "l2":
        dots = tl.maximum(tl.fma(dots, -2.0, row_terms[:, None]) + query_terms[None, :], 0.0, NAN)
    return dots


@triton.jit
def greater(a: tl.tensor, b: tl.tensor) -> tl.tensor:
    """NaN counts as greatest. `tl.max` would pass over it, as `tl.min` rightly does."""
    return tl.maximum(a, b, NAN)


@triton.jit(do_not_specialize=["q", "n"])
def maxima_kernel(
    queries: tl.const, query_strides: tl.tuple, corpus: tl.const, corpus_strides: tl.tuple,
    q: tl.tensor, n: tl.tensor, d: tl.tensor, maxima: tl.tensor, terms: tl.tensor | None,
    METRIC: tl.constexpr, GROUP: tl.constexpr,
    TILE_Q: tl.constexpr, TILE_N: tl.constexpr, TILE_D: tl.constexpr,
) -> None:  # fmt: skip
    """`maxima` is (query, group). `terms` gets the corpus's, and then the queries'."""
    query_tiles = tl.cdiv(q, TILE_Q)  # neighbouring programs share a tile of the corpus, in L2
    query_tile, tile = tl.program_id(0) % query_tiles, tl.program_id(0) // query_tiles
    query = query_tile.to(tl.int64) * TILE_Q + tl.arange(0, TILE_Q)
    row = tile.to(tl.int64) * TILE_N + tl.arange(0, TILE_N)
    real = tl.minimum(row, n - 1)  # past the end the last row comes again, which changes no maximum
    dots, xx, cc = products(
        queries, query_strides, query, query < q, corpus, corpus_strides, real, d, TILE_D
    )
    query_terms, row_terms = term_of(xx, METRIC), term_of(cc, METRIC)
    if terms is not None:
        tl.store(terms + row, row_terms, (row < n) & (query_tile == 0))
        tl.store(terms + n + query, query_terms, (query < q) & (tile == 0))

    best = scores_of(dots, query_terms, row_terms, METRIC)
    if GROUP > 1:
        best = tl.reshape(best, (TILE_N // GROUP, GROUP, TILE_Q))
        best = tl.min(best, 1) if METRIC == "l2" else tl.reduce(best, 1, greater)
    group = tile.to(tl.int64) * (TILE_N // GROUP) + tl.arange(0, TILE_N // GROUP)[:, None]
    groups = tl.cdiv(n, GROUP)
    tl.store(maxima + query * groups + group, best, (query < q) & (group < groups))


@triton.jit(do_not_specialize=["k", "n"])
def second_look_kernel(
    queries: tl.const, query_strides: tl.tuple, corpus: tl.const, corpus_strides: tl.tuple,
    k: tl.tensor, n: tl.tensor, d: tl.tensor, groups: tl.const, terms: tl.tensor | None,
    scores: tl.tensor, rows: tl.tensor, METRIC: tl.constexpr, GROUP: tl.constexpr,
    TILE_Q: tl.constexpr, TILE_N: tl.constexpr, TILE_D: tl.constexpr,
) -> None:  # fmt: skip
    """Each query's `scores` for the `rows` of its k `groups`, laid end to end.

    A program has one query. Tensor cores take several, so the rest of its tile is 0.
    """
    tiles = tl.cdiv(k * GROUP, TILE_N)
    number, tile = (tl.program_id(0) // tiles).to(tl.int64), tl.program_id(0) % tiles
    place = tile * TILE_N + tl.arange(0, TILE_N)
    row = tl.load(groups + number * k + place // GROUP, place < k * GROUP, 0) * GROUP
    row += place % GROUP
    query, real = number + tl.zeros((TILE_Q,), tl.int64), tl.minimum(row, n - 1)
    copy = tl.arange(0, TILE_Q)
    found, _, _ = products(
        queries, query_strides, query, copy == 0, corpus, corpus_strides, real, d, TILE_D
    )
    if terms is not None:
        found = scores_of(found, tl.load(terms + n + query), tl.load(terms + real), METRIC)
    found = tl.where(row[:, None] < n, found, float("nan" if METRIC == "l2" else "-inf"))
    tl.store(rows + number * k * GROUP + place, row, place < k * GROUP)
    at = scores + number * k * GROUP + place[:, None] + copy[None, :]
    tl.store(at, found, (place[:, None] < k * GROUP) & (copy == 0)[None, :])
