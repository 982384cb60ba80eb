"""`sample`, beside the torch calls that it replaces."""

import itertools
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import torch
from torch import Tensor

from benchmarks.topk.trials import VOCABULARY, Trial
from course_lib.teaching import stopwatch
from course_lib.topk import explain_sample, sample
from course_lib.topk.sampling import reference
from course_lib.topk.sampling.settings import Settings

TEMPERATURE = 0.8
SPREAD = 3  # of normal logits: about that of a language model's


@dataclass(frozen=True)
class Job(Trial):
    top_p: float = 1.0
    eager: bool = False  # with no graph, and another row count on each call

    @property
    def name(self) -> str:
        words = [f"p{self.top_p}"] * (self.top_p < 1)
        return " ".join([super().name, *words, *["eager"] * self.eager])


def draws() -> list[Job]:
    """A k of 0 means none."""
    fp32, bf16 = (128256, torch.float32), (151936, torch.bfloat16)
    cases = [
        (1, fp32, 50, 0.9), (1, bf16, 20, 0.95), (8, bf16, 50, 0.9), (32, fp32, 50, 0.9),
        (64, bf16, 64, 0.95), (64, fp32, 1000, 0.95), (256, fp32, 50, 0.9), (256, bf16, 20, 0.95),
        (1, fp32, 0, 0.9), (32, bf16, 0, 0.95), (256, fp32, 0, 0.9), (32, fp32, 0, 1.0),
        (32, fp32, 4000, 0.9),
    ]  # fmt: skip
    jobs = [Job("sample", rows, n, k, dtype, top_p=p) for rows, (n, dtype), k, p in cases]
    real = [Job("sample", 32, VOCABULARY, k, kind="gpt2", top_p=0.95) for k in (50, 0)]
    return [*jobs, *real, *(replace(job, eager=True) for job in real)]


def time_us(job: Job, call: Callable[[Tensor], Any], x: Tensor) -> float:
    if not job.eager:
        return stopwatch.between_us(call, stopwatch.rotation(x, fewest=4, most=24), budget_ms=2)
    parts = itertools.cycle([x[:rows] for rows in range(len(x) // 2, len(x) + 1)])
    return stopwatch.eager_us(lambda _: call(next(parts)), None, repeats=3)


def sample_in_torch(x: Tensor, k: int, p: float) -> Tensor:
    values, indices = x.topk(k) if k else x.sort(descending=True)
    probs = (values.float() / TEMPERATURE).softmax(1)
    probs = probs * (probs.cumsum(1) - probs < p)
    return indices.gather(1, (probs / torch.empty_like(probs).exponential_()).argmax(1, True))


def draw_problem(job: Job, x: Tensor) -> str:
    """The kernels' `exp2` is not the reference's, so one row in a hundred may differ."""
    uniforms = torch.linspace(0.01, 0.99, len(x), device=x.device)
    tokens = sample(x, temperature=TEMPERATURE, top_k=job.k, top_p=job.top_p, uniforms=uniforms)
    expected, _ = reference.draw(x, Settings(TEMPERATURE, job.k, job.top_p, 0, uniforms))
    return "not the reference's tokens" if (tokens != expected).sum() > len(x) // 100 else ""


def measure_draw(job: Job, backend: str | None) -> dict[str, Any]:
    x = job.input() * (SPREAD if job.kind == "normal" else 1)
    k, p = job.k, job.top_p
    return {
        "ours": time_us(job, lambda x: sample(x, temperature=TEMPERATURE, top_k=k, top_p=p), x),
        "baseline": time_us(job, lambda x: sample_in_torch(x, k, p), x),
        "kernel": explain_sample(x, top_k=k).kernel,
        "problem": draw_problem(job, x),
    }


def warm_up(job: Job) -> None:
    x = job.input()
    for rows in range(job.rows // 2, job.rows + 1) if job.eager else [job.rows]:
        sample(x[:rows], top_k=job.k)
