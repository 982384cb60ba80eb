"""Winners that fall between two slices (find the bug)

`topk_in_slices` is right on scores that all differ, and loses winners on some
others. Fix `still_in`. It is told only the score and the index of the last winner
so far, and that is enough.

Save, then run check("where_the_slice_ended") in the lesson.
Stuck? Run hint("where_the_slice_ended").
"""

import heapq


def still_in(score: int, index: int, last_score: int, last_index: int) -> bool:
    """Whether no earlier slice took this element. The latest ended on the `last` element."""
    return score < last_score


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
