"""What lesson 25's checks try. The vectors are whole numbers, so every score is exact."""

import math
from collections.abc import Iterator
from typing import Any

from course_lib.teaching.cute_checks import Output, Scratch

Case = tuple[Any, ...]

QUERIES, ROWS, COLUMNS = 134, 300, 72  # none is a whole number of tiles
CAPACITY = 24
SPARSE = (64, 512)  # the queries and rows of the case in which instructions are counted


def vectors(seed: int, q: int = QUERIES, n: int = ROWS) -> tuple[Any, Any]:
    """Queries and a corpus. Query 1 scores below 0 on every row, and so loses to padding."""
    import torch

    generator = torch.Generator().manual_seed(seed)
    queries = torch.randint(-9, 10, (q, COLUMNS), generator=generator)
    corpus = torch.randint(-9, 10, (n, COLUMNS), generator=generator)
    queries[1], queries[1, 0], corpus[:, 0] = 0, -3, corpus[:, 0].abs() + 1
    return queries.bfloat16(), corpus.bfloat16()


def scores_of(queries: Any, corpus: Any) -> Any:
    return queries.float() @ corpus.float().T


def maxima_cases() -> Iterator[Case]:
    yield *vectors(0, 2, 128), Output((2, 4))
    yield *vectors(1), Output((QUERIES, 12))


def maxima_of(queries: Any, corpus: Any, _: Any) -> Any:
    import torch

    scores = scores_of(queries, corpus)
    padded = torch.nn.functional.pad(scores, (0, -len(corpus) % 128), value=-torch.inf)
    return padded.view(len(queries), -1, 16, 4, 2).amax((2, 4)).flatten(1)


def _filtering(queries: Any, corpus: Any, ranks: Any) -> Case:
    """Each query's bound is its own score of that rank, so that some row only just reaches it."""
    ordered = scores_of(queries, corpus).sort(descending=True).values
    bounds, lists = ordered.gather(1, ranks[:, None])[:, 0].clone(), (len(queries), CAPACITY)
    outputs = Output(lists, fill=-1), Output(lists, "int32", fill=-1)
    return queries, corpus, bounds, *outputs, Output(len(queries), "int32", fill=0)


def filter_cases() -> Iterator[Case]:
    import torch

    yield _filtering(*vectors(2), torch.arange(QUERIES) % 7)
    yield _filtering(*vectors(3), torch.arange(QUERIES) % 11 * 4)  # some lists overflow


def sifting_cases() -> Iterator[Case]:
    """The last is as real searches are: hardly anything survives."""
    import torch

    yield from filter_cases()
    queries, corpus, bounds, *outputs = _filtering(*vectors(4, *SPARSE), torch.zeros(64).long())
    yield queries, corpus, bounds + 1000 * (torch.arange(64) % 30 != 2), *outputs


def instructions_allowed(queries: Any, corpus: Any, *_: Any) -> float:
    return 4800 if (len(queries), len(corpus)) == SPARSE else float("inf")


def lists_are_right(lists: Any, queries: Any, corpus: Any, bounds: Any, *_: Scratch) -> None:
    all_scores = scores_of(queries, corpus)
    for query, (scores, rows, count) in enumerate(zip(*(x.tolist() for x in lists), strict=True)):
        wanted = (all_scores[query] >= bounds[query]).nonzero()[:, 0].tolist()
        held, about = min(len(wanted), CAPACITY), f"Query {query}, whose bound is {bounds[query]:g}"
        for score, row in zip(scores[:held], rows[:held], strict=True):
            assert row < len(corpus), f"{about}, lists row {row}, but the corpus has {len(corpus)}."
            assert row < 0 or row in wanted, f"{about}, lists row {row}, which does not reach it."
            assert row < 0 or score == all_scores[query, row], (
                f"{about}, lists row {row} with a score of {score:g}, "
                f"but that is {all_scores[query, row]:g}."
            )
        assert count == len(wanted), f"{about}, has {len(wanted)} survivors. Its count is {count}."
        assert len(set(rows[:held]) - {-1}) == held, (
            f"{about}, should have {held} different rows at the start of its list: {rows[:held]}."
        )


def list_cases() -> Iterator[Case]:
    """Scores, rows, counts and k. Beyond a count lies whatever the memory held."""
    yield [[5.0, 9.0, 1.0, 99.0]], [[40, 7, 12, 0]], [3], 2
    yield [[4.0, 8.0, 4.0, 4.0]], [[31, 50, 6, 17]], [4], 3
    yield [[-2.0, -7.0, 0.0]] * 4, [[3, 1, 0]] * 4, [1, 2, 3, 4], 2
    yield [[3.0, 3.0, 3.0, 3.0, 1.0], [2.0, 6.0, 6.0, 2.0, 6.0]], [[9, 8, 2, 5, 1]] * 2, [5, 4], 3
    yield [[-math.inf, 5.0, 7.0]], [[2_000_000_000, 8, 0]], [2], 2


def finish(best_of_lists: Any, scores: Any, rows: Any, counts: Any, k: int) -> list[Any]:
    """For each list, its winners as (score, row), or else "not proved"."""
    import torch

    lists = torch.tensor(scores), torch.tensor(rows).int(), torch.tensor(counts).int()
    results = zip(*(result.tolist() for result in best_of_lists(*lists, k)), strict=True)
    return [list(zip(v, r, strict=True)) if proved else "not proved" for v, r, proved in results]


def corpus_sizes() -> Iterator[Case]:
    yield from ((256, 1), (1000, 2), (5000, 7), (65536, 16), (100_003, 25))


def sampled_rows(sample_strips: Any, n: int, spacing: int) -> dict[str, Any]:
    """Where some of the sample's rows lie. Any layout with these values will do."""
    from course_lib.layout import size

    layout = sample_strips(n, spacing)
    tiles = size(layout) // 128
    return {
        "rows in all": size(layout),
        "tile 0": [layout(place, 0) for place in (0, 1, 2, 127)],
        "place 0 of each tile": [layout(0, tile) for tile in range(tiles)],
    }
