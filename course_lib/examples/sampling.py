"""Lesson 22's answers that need no kernel."""

import torch
from torch import Tensor


def kept_by_hand() -> dict[str, int]:
    """How many of the probabilities 0.4, 0.3, 0.15, 0.1 and 0.05 each setting keeps."""
    return {
        "top_p=0.75": 3,
        "top_k=3, top_p=0.75": 2,
        "top_k=4, min_p=0.3": 3,
        "temperature=0.5, top_p=0.75": 2,
    }


def token_at(weights: Tensor, uniforms: Tensor) -> Tensor:
    """For each row, the column whose stretch of the running total holds the uniform's share.

    `weights` is (rows, n) and need not add up to 1. A uniform is at least 0, and less than 1.

    >>> token_at(torch.tensor([[1.0, 0.0, 3.0]] * 2), torch.tensor([0.2, 0.25])).tolist()
    [0, 2]
    """
    running = weights.cumsum(1)
    target = uniforms[:, None] * running[:, -1:]
    return (running <= target).sum(1)


def nucleus_bound(logits: Tensor, top_p: float) -> float:
    """A logit that every token of this row's nucleus reaches, found without sorting.

    >>> round(nucleus_bound(torch.tensor([0.7, 0.2, 0.05, 0.05]).log(), 0.6), 3)  # log(0.4 / 4)
    -2.303
    """
    least_share = torch.tensor((1 - top_p) / len(logits), dtype=torch.float64)
    return float(logits.double().logsumexp(0) + least_share.log())
