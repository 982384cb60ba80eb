"""`sample` in plain torch operations, on any device. It sorts every row."""

import math

import torch
from torch import Tensor

from course_lib.topk.sampling.settings import (
    LARGEST_SCALE,
    LOG2_E,
    TOP_P_SLACK,
    WEIGHT_BITS,
    Settings,
)


def draw(logits: Tensor, settings: Settings) -> tuple[Tensor, Tensor]:
    """Each row's token, and its log-probability."""
    rows, vocabulary = logits.shape

    def column(option: float | Tensor, dtype: torch.dtype = torch.float32) -> Tensor:
        if isinstance(option, Tensor):
            return option.to(dtype)[:, None]
        return logits.new_full((rows, 1), option, dtype=dtype)

    temperature, k = column(settings.temperature), column(settings.top_k, torch.int64)
    top_p, min_p, uniform = map(column, (settings.top_p, settings.min_p, settings.uniforms))
    scores = logits.float().nan_to_num(-math.inf, math.inf, -math.inf) + 0.0  # -0.0 ties with 0.0
    scores, order = scores.sort(descending=True, stable=True)
    best = scores[:, :1]

    greedy = ~(temperature > 0) | (best == math.inf)
    scale = (torch.full_like(temperature, LOG2_E) / temperature).clamp(max=LARGEST_SCALE)
    exponents = torch.where(scores == best, 0.0, (scores - best) * scale.masked_fill(greedy, 1))
    k = torch.where(greedy, 1, torch.where(k > 0, k, vocabulary))
    counts = (exponents >= -WEIGHT_BITS) & (torch.arange(vocabulary, device=logits.device) < k)
    # In fp64, because a CPU's fp32 `exp2` may round differently at different places in a tensor.
    weights = torch.where(counts, exponents.double().exp2() * 2.0**WEIGHT_BITS, 0).long()
    masses = weights.cumsum(1)

    total = masses[:, -1:]
    nucleus = (top_p.double().clamp(min=0) * TOP_P_SLACK * total).ceil().clamp(min=1)
    nucleus = torch.where(top_p < 1, nucleus.nan_to_num(1).long(), total)
    likely = ~(exponents < min_p.clamp(max=1).double().log2().float())
    kept = (weights * ((masses - weights < nucleus) & likely)).sum(1, keepdim=True)
    target = (uniform.double().nan_to_num(0).clamp(0, 1) * kept).long().minimum(kept - 1)
    place = (masses <= target).sum(1, keepdim=True)

    logprob = (exponents.gather(1, place) + WEIGHT_BITS - kept.double().log2()) / LOG2_E
    nothing = best == -math.inf
    tokens = order.gather(1, place).masked_fill(nothing, -1)
    return tokens.flatten().clone(), logprob.float().masked_fill(nothing, -math.inf).flatten()
