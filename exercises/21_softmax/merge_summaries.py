"""Merge two summaries (write it)

Return the (maximum, total) of two pieces of a row together. Either may have the higher
maximum, and either or both may be wholly masked.

Save, then run check("merge_summaries") in the lesson.
Stuck? Run hint("merge_summaries").
"""

import math

from course_lib.examples.softmax.summaries import Summary


def merge_summaries(a: Summary, b: Summary) -> Summary:
    """The summary of two pieces of a row together, from the summary of each.

    A summary is (maximum, total), where the total is the sum of `exp(logit - maximum)`.
    That of a piece with no logits, or only masked ones, is (-inf, 0).
    """
    raise NotImplementedError
