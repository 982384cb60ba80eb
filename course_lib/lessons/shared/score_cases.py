"""Scores for the checks of several lessons: as lists, and as tensors for a first kernel."""

from typing import Any

from course_lib.teaching.triton_checks import describe_case

Case = tuple[Any, ...]


def noise(*shape: int, around: float = 0) -> Any:
    """Irregular numbers that are short to print, and the same for the same shape."""
    import torch

    generator = torch.Generator().manual_seed(sum(shape))
    return torch.randint(-99, 100, shape, generator=generator).float() + around


def with_block(*case: Any) -> str:
    return f"{describe_case(*case[:-1])}, in blocks of {case[-1]}"


def score_lists() -> Any:
    """Short lists from a narrow range, so that ties and all-negative lists are common."""
    from hypothesis import strategies as st

    return st.lists(st.integers(-9, 9), min_size=1, max_size=12)


def scores_and_k() -> Any:
    from hypothesis import strategies as st

    return score_lists().flatmap(lambda s: st.tuples(st.just(s), st.integers(1, len(s))))
