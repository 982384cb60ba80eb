"""From a dot product to a score, in two steps.

               with_corpus_term         with_query_term
    "dot"      x = q.c                  x
    "cosine"   x = q.c * (1 / |c|)      x * (1 / |q|)
    "l2"       x = |c|^2 - 2 q.c        max(x + |q|^2, 0)

Every score pays for the first step. The second never changes the order of one query's scores, so
an epilogue can take the best of a group first, and then pay for that one alone.
"""

import functools

import cutlass
import cutlass.cute as cute
from cutlass import Float32, Int32

from course_lib.topk.neighbours.variant import SMALLEST_NORM


def add_squares(total: Float32, gX: cute.Tensor) -> Float32:
    """`total` plus the squares of a vector of 16 bytes, which one instruction loads."""
    rX = cute.make_fragment_like(gX)
    cute.autovec_copy(gX, rX)
    if gX.element_type is cutlass.BFloat16:  # half an fp32, so one instruction widens it
        words = cute.recast_tensor(rX, Int32)
        halves = [half for i in range(4) for half in (words[i] << 16, words[i] & -0x10000)]
        numbers = [half.bitcast(Float32) for half in halves]
    else:
        numbers = [Float32(rX[i]) for i in range(8)]
    return functools.reduce(lambda total, x: cute.math.fma(x, x, total), numbers, total)


def term_of(squares: Float32, metric: str) -> Float32:
    """What a row, of the queries or the corpus, brings to its scores."""
    if metric == "cosine":
        return 1.0 / cute.arch.fmax(cute.math.sqrt(squares), SMALLEST_NORM, nan=True)
    return squares


def with_corpus_term(dot: Float32, term: Float32, metric: str) -> Float32:
    """The first step, for a metric that has one."""
    return dot * term if metric == "cosine" else cute.math.fma(dot, Float32(-2.0), term)


def with_query_term(x: Float32, term: Float32, metric: str) -> Float32:
    """The second step. Rounding can take a tiny distance below zero."""
    if metric == "l2":
        return cute.arch.fmax(x + term, 0.0, nan=True)
    return x * term if metric == "cosine" else x


def best_of(xs: list[Float32], largest: bool) -> Float32:
    """The winner, found in a tree so that few steps wait for another. NaN counts as greatest."""
    if len(xs) == 1:
        return xs[0]
    a, b = best_of(xs[::2], largest), best_of(xs[1::2], largest)
    return cute.arch.fmax(a, b, nan=True) if largest else cute.arch.fmin(a, b)
