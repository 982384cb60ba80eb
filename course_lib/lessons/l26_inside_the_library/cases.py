"""What the checks of lesson 26 try, and how they tell a right answer."""

from itertools import pairwise
from typing import Any

from course_lib.lessons.shared.ladder_cases import Cases
from course_lib.teaching.catalog import Budget
from course_lib.teaching.cute_checks import Output
from course_lib.teaching.kernel_checks.budgets import Meter


def crowded_keys() -> Any:
    from hypothesis import strategies as st

    keys = st.lists(st.integers(80, 99) | st.integers(-99, 99), min_size=1, max_size=20)
    return st.tuples(keys, st.integers(1, 8))


def histograms() -> Any:
    from hypothesis import strategies as st

    def case(counts: list[int], k: int, high: int, shift: int, cut: int) -> tuple[Any, ...]:
        return counts, k, high + 1 - (len(counts) << shift) + cut % (1 << shift), high, shift

    counts, small = st.lists(st.integers(0, 3), min_size=1, max_size=5), st.integers(0, 3)
    return st.builds(case, counts, st.integers(1, 9), st.integers(-50, 50), small, small)


def cluster_counts() -> Cases:
    import torch

    kept = [[3, 0, 7, 2], [40, 11, 0, 95], [0, 0, 1, 0], [513, 8, 29, 1], [6, 6, 6, 6]]
    yield torch.tensor(kept, dtype=torch.int32), Output((5, 4), "int32")


def counts_read_by_a_block(run: Any) -> int:
    reads = {(read.block, read.element) for read in run.select("mKept").accesses}
    blocks = [block for block, _ in reads]
    return max(map(blocks.count, blocks), default=0)


def bytes_of_scores_read(run: Any) -> int:
    return sum(read.size for read in run.select("mX").accesses)


ONE_COUNT_A_BLOCK = Budget(
    "counts that a block reads", 1, Meter(counts_read_by_a_block, itemised=False)
)
EACH_SCORE_ONCE = Budget(
    "bytes read", lambda x, _: x.nbytes, Meter(bytes_of_scores_read, itemised=False)
)


def short_rows() -> Cases:
    import torch

    from course_lib.teaching import hard_inputs

    for n, k in ((5, 3), (33, 32), (77, 32), (256, 8)):
        yield hard_inputs.make("mixed", 29, n, torch.bfloat16, k=k), Output((29, k), "int64")


def best_columns(x: Any, indices: Any) -> Any:
    from course_lib.topk import topk

    return topk(x, indices.shape[1], backend="reference").indices


def packed_answers() -> dict[str, Any]:
    answers: dict[str, Any] = {}
    for name, keys in {"A": (52, 97, 31, 75), "B": (81, 97, 31, 83), "C": (45, 97, 46, 75)}.items():
        packed = sorted((key & ~3 | 3 - i for i, key in enumerate(keys)), reverse=True)
        answers[f"{name}: index in second place"] = 3 - packed[1] % 4
        answers[f"{name}: sure"] = all(a // 4 != b // 4 for a, b in pairwise(packed[:3]))
    return answers


def sliced_rows() -> Any:
    from hypothesis import strategies as st

    def with_sizes(scores: list[int]) -> Any:
        return st.tuples(st.just(scores), st.integers(1, len(scores)), st.integers(1, 3))

    return st.lists(st.integers(-3, 3), min_size=1, max_size=12).flatmap(with_sizes)
