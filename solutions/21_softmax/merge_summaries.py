"""Merge two summaries (solution)

`exp(x - old) * exp(old - new)` is `exp(x - new)`, for every term of the total at once.
The factor is never above 1, so nothing overflows. Choosing a harmless shift, and not
returning early, is a form that carries over to tiles, where there is no `if`.
"""

import math

from course_lib.examples.softmax.summaries import Summary


def merge_summaries(a: Summary, b: Summary) -> Summary:
    """The summary of two pieces of a row together, from the summary of each.

    A summary is (maximum, total), where the total is the sum of `exp(logit - maximum)`.
    That of a piece with no logits, or only masked ones, is (-inf, 0).
    """
    (max_a, total_a), (max_b, total_b) = a, b
    maximum = max(max_a, max_b)
    shift = 0.0 if maximum == -math.inf else maximum
    return maximum, total_a * math.exp(max_a - shift) + total_b * math.exp(max_b - shift)
