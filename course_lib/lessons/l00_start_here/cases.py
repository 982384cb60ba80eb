"""What the checks of lesson 00 try, and how they tell a right answer."""

import random
from collections.abc import Iterator, Sequence
from typing import Any

from course_lib.teaching.checking.runner import Failed


def winners_leaving_scores_alone(function: Any, scores: list[float], k: int) -> Any:
    given = list(scores)
    winners = function(given, k)
    if given != scores:
        raise Failed(f"Your code changed the caller's scores to {given}.", kind="changed")
    return winners


class CountedScores(Sequence[float]):
    """A list that counts the scores read from it."""

    def __init__(self, scores: list[float]) -> None:
        self._scores, self.reads = scores, 0

    def __len__(self) -> int:
        return len(self._scores)

    def __repr__(self) -> str:
        """Printing it is free."""
        return repr(self._scores)

    def __getitem__(self, index: Any) -> Any:
        found = self._scores[index]
        self.reads += len(found) if isinstance(index, slice) else 1
        return found


def grouped_scores() -> Iterator[tuple[list[int], int, int]]:
    """Ever longer lists, most of them with a short last group."""
    rng = random.Random(0)
    for length in [*range(2, 14), 29, 64, 203]:
        for _ in range(6):
            spread = rng.choice([1, 4, 50])
            scores = [rng.randint(-spread, spread) for _ in range(length)]
            yield scores, rng.randint(2, 2 + length // 4), rng.randint(1, min(length, 4))


def winners_and_reads(function: Any, scores: list[float], width: int, k: int) -> dict[str, Any]:
    maxima = [max(scores[i : i + width]) for i in range(0, len(scores), width)]
    counted = CountedScores(scores)
    return {"winners": function(counted, maxima, width, k), "reads": counted.reads}
