"""Winners that fall between two slices (solution)

The lowest index wins a tie, so a slice that ends among equal scores has taken just
those up to its last index. In other words the ceiling is a packed key, as the
bounds of lesson 16's search were. Packed keys never tie, so one of them splits the
row exactly in two, and nothing else need be remembered.
"""

import heapq


def still_in(score: int, index: int, last_score: int, last_index: int) -> bool:
    """Whether no earlier slice took this element. The latest ended on the `last` element."""
    return score < last_score or (score == last_score and index > last_index)


def topk_in_slices(scores: list[int], k: int, room: int) -> list[int]:
    """The indices of the k best scores, best first, found `room` at a time.

    >>> topk_in_slices([5, 9, 5, 1, 5, 7], k=5, room=3)
    [1, 5, 0, 2, 4]
    """
    winners: list[int] = []
    for first in range(0, k, room):
        left = list(range(len(scores)))
        if winners:
            last = winners[-1]
            left = [i for i in left if still_in(scores[i], i, scores[last], last)]
        winners += heapq.nlargest(min(room, k - first), left, key=scores.__getitem__)
    return winners
