"""Bitonic sorting networks (Batcher, 1968).

Each function takes a (rows, N) tile with N a power of two, and treats every row alike. A row is
cut into *runs* of equal length, which alternate: the first descends, the second ascends, and so
on. Two neighbouring runs are therefore *bitonic*: down, then up.
"""

from __future__ import annotations

import triton
import triton.language as tl


@triton.constexpr_function
def log2(n: int) -> int:
    """The exponent of a power of two.

    >>> log2(8)
    3
    """
    return n.bit_length() - 1


@triton.jit
def partner(x: tl.tensor, DISTANCE: tl.constexpr) -> tl.tensor:
    """`x[:, i ^ DISTANCE]` at each i, for integers: a pair's sum, less oneself, is the other.

    The compiler cancels the arithmetic, which leaves a move between registers or a shuffle.
    """
    pairs = tl.reshape(x, (x.numel // (2 * DISTANCE), 2, DISTANCE))
    return tl.reshape(tl.sum(pairs, axis=1, keep_dims=True) - pairs, x.shape)


@triton.jit
def compare_exchange(x: tl.tensor, DISTANCE: tl.constexpr, RUN: tl.constexpr) -> tl.tensor:
    """Put each pair of elements DISTANCE apart in the order of the run that holds it."""
    i = tl.arange(0, x.shape[1])[None, :]
    comes_first, descending = (i & DISTANCE) == 0, (i & RUN) == 0
    other = partner(x, DISTANCE)
    return tl.where((x > other) == (comes_first == descending), x, other)


@triton.jit
def bitonic_merge(x: tl.tensor, RUN: tl.constexpr) -> tl.tensor:
    """Turn each bitonic stretch of RUN elements into a sorted run, in log2(RUN) steps."""
    for step in tl.static_range(1, log2(RUN) + 1):
        x = compare_exchange(x, RUN >> step, RUN)
    return x


@triton.jit
def bitonic_sort(x: tl.tensor, RUN: tl.constexpr) -> tl.tensor:
    """Sort each stretch of RUN elements into a run. With RUN = N, the whole row descends."""
    for level in tl.static_range(1, log2(RUN) + 1):
        x = bitonic_merge(x, 1 << level)
    return x


@triton.jit
def bitonic_topk(x: tl.tensor, K: tl.constexpr) -> tl.tensor:
    """The K greatest of each row, descending (Shanbhag, Pirk and Madden, 2018).

    The elementwise maximum of two opposite runs is their better half, and is bitonic.
    """
    x = bitonic_sort(x, K)
    for _ in tl.static_range(log2(x.shape[1] // K)):
        better = tl.max(tl.reshape(x, (x.numel // (2 * K), 2, K)), axis=1)
        x = bitonic_merge(tl.reshape(better, (x.shape[0], x.shape[1] // 2)), K)
    return x
