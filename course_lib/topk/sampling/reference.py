"""`sample` in plain torch operations, on any device. It sorts every row."""

import math
from typing import Any

import torch
from torch import Tensor

from course_lib.topk.sampling.settings import LOG2_E, SCALES, TOP_P_SLACK, WEIGHT_BITS, Settings


def just_past(share: Tensor, mass: Tensor) -> Tensor:
    """The least whole number that is more than this share of the mass. A share has 32 bits."""
    fraction = (share.double().nan_to_num(0) * 2**32).clamp(0, 2**32 - 1).long()
    low, middle = mass & 0xFFFF, mass >> 16 & 0xFFFF  # in parts, so that no product overflows
    return (mass >> 32) * fraction + (middle * fraction + (low * fraction >> 16) >> 16) + 1


def draw(logits: Tensor, settings: Settings) -> tuple[Tensor, Tensor]:
    """Each row's token, and its log-probability."""
    rows, vocabulary = logits.shape

    def column(option: Any, dtype: torch.dtype = torch.float32) -> Tensor:
        if isinstance(option, Tensor):
            return option.to(dtype)[:, None]
        return logits.new_full((rows, 1), option, dtype=dtype)

    temperature, k = column(settings.temperature), column(settings.top_k, torch.int64)
    top_p, min_p, uniform = map(column, (settings.top_p, settings.min_p, settings.uniforms))
    scores = logits.float().nan_to_num(-math.inf, math.inf, -math.inf) + 0.0  # -0.0 ties with 0.0
    scores, order = scores.sort(descending=True, stable=True)
    best = scores[:, :1]

    greedy = ~(temperature > 0) | (best == math.inf)
    scale = (
        (torch.full_like(temperature, LOG2_E) / temperature).clamp(*SCALES).masked_fill(greedy, 1)
    )
    gaps = torch.where(scores == best, 0.0, best - scores)
    exponents = (WEIGHT_BITS - gaps.double() * scale).float()  # rounded once, as by `fma`
    k = torch.where(greedy, 1, torch.where(k > 0, k, vocabulary))
    # In fp64, because a CPU's fp32 `exp2` may round differently at different places in a tensor.
    weights = exponents.double().exp2().round().long()
    weights *= torch.arange(vocabulary, device=logits.device) < k
    masses = weights.cumsum(1)

    total = masses[:, -1:]
    nucleus = torch.where(top_p < 1, just_past(top_p * TOP_P_SLACK, total), total)
    likely = ~(exponents < min_p.clamp(max=1).double().log2().float() + WEIGHT_BITS)
    kept = (weights * ((masses - weights < nucleus) & likely)).sum(1, keepdim=True)
    place = (masses < just_past(uniform, kept)).sum(1, keepdim=True)

    logprob = (exponents.gather(1, place) - kept.double().log2()) / LOG2_E
    nothing = best == -math.inf
    tokens = order.gather(1, place).masked_fill(nothing, -1)
    return tokens.flatten().clone(), logprob.float().masked_fill(nothing, -math.inf).flatten()
