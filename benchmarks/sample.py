"""`sample`, beside the torch calls that it replaces and the public samplers that are installed."""

import contextlib
import itertools
import sys
from collections.abc import Callable
from dataclasses import dataclass, replace
from importlib.util import find_spec
from multiprocessing.connection import Connection
from typing import Any

import torch
from torch import Tensor

from benchmarks.topk.fingerprints import fingerprints
from benchmarks.topk.processes import Task
from benchmarks.topk.tables import KERNELS, beside_peers, problems, provenance
from benchmarks.topk.trials import VOCABULARY, Trial
from course_lib.teaching import stopwatch
from course_lib.topk import sample
from course_lib.topk.sampling import reference
from course_lib.topk.sampling.settings import Settings

Row = dict[str, Any]
Sampler = Callable[[Tensor], Tensor]

TEMPERATURE = 0.8
SPREAD = 3  # of normal logits: about that of a language model's
PADDED = 50304  # GPT-2's vocabulary, up to a multiple of 64: SGLang's softmax needs whole vectors
BUDGET_MS = 20  # of replays, for each time


@dataclass(frozen=True)
class Job(Trial):
    """A k of 0 means none. The group `eager` has no graph, and another row count on each call."""

    top_p: float = 1.0

    @property
    def name(self) -> str:
        return super().name + f" p{self.top_p}" * (self.top_p < 1)

    def logits(self) -> Tensor:
        """New ones each time, if they are normal. GPT-2's are padded with -inf, as in a server."""
        if self.kind == "normal":
            return (SPREAD * torch.randn(self.rows, self.n, device="cuda")).to(self.dtype)
        return torch.nn.functional.pad(self.input(), (0, self.n - VOCABULARY), value=-torch.inf)

    def rotation(self) -> list[Tensor]:
        """The time depends on the logits, so one row's copies would not do for a batch of one."""
        torch.manual_seed(0)
        return [copy.copy_(self.logits()) for copy in stopwatch.rotation(self.logits())]

    def options(self) -> tuple[Tensor, Tensor, Tensor]:
        """The temperature, k and p as a server holds them: on the GPU, one for each row."""
        temperature = torch.full((self.rows,), TEMPERATURE, device="cuda")
        k = torch.full_like(temperature, self.k, dtype=torch.int32)
        return temperature, k, torch.full_like(temperature, self.top_p)


Adapter = Callable[[Job], Sampler | None]


def jobs() -> list[Job]:
    fp32, bf16 = (128256, torch.float32), (151936, torch.bfloat16)
    race = [
        (1, fp32, 50, 0.9), (1, bf16, 20, 0.95), (8, bf16, 50, 0.9), (32, fp32, 50, 0.9),
        (64, bf16, 64, 0.95), (64, fp32, 1000, 0.95), (256, fp32, 50, 0.9), (256, bf16, 20, 0.95),
        (1, fp32, 0, 0.9), (32, bf16, 0, 0.95), (256, fp32, 0, 0.9),
    ]  # fmt: skip
    others = [(32, fp32, 0, 1.0), (32, bf16, 0, 0.999), (32, fp32, 4000, 0.9)]
    made_up = [
        Job(group, rows, n, k, dtype, top_p=p)
        for group, cases in (("race", race), ("others", others))
        for rows, (n, dtype), k, p in cases
    ]
    real = [
        Job("GPT-2", rows, PADDED, k, kind="gpt2", top_p=0.95)
        for k in (50, 0)
        for rows in (4, 32, 256)
    ]
    eager = [replace(job, group="eager", n=VOCABULARY) for job in real if job.rows == 32]
    return [*made_up, *real, *eager]


def ours(job: Job) -> Sampler:
    if job.group == "eager":
        return lambda x: sample(x, temperature=TEMPERATURE, top_k=job.k, top_p=job.top_p)
    temperature, k, p = job.options()
    top_k: dict[str, Any] = {"top_k": k, "max_top_k": job.k} if job.k else {}
    return lambda x: sample(x, temperature=temperature, top_p=p, **top_k)


def with_torch(job: Job) -> Sampler:
    def call(x: Tensor) -> Tensor:
        values, indices = x.topk(job.k) if job.k else x.sort(descending=True)
        probs = (values.float() / TEMPERATURE).softmax(1)
        probs = probs * (probs.cumsum(1) - probs < job.top_p)
        return indices.gather(1, (probs / torch.empty_like(probs).exponential_()).argmax(1, True))

    return call


def seed_on_the_gpu() -> dict[str, Tensor]:
    """FlashInfer cannot read a generator while a graph is captured."""
    seed = torch.ones(1, dtype=torch.int64, device="cuda")
    return {"seed": seed, "offset": seed.clone()}


def flashinfer_from_logits(job: Job) -> Sampler | None:
    """It is quickest with one k for all rows, and has no temperature of its own."""
    from flashinfer.sampling import top_k_top_p_sampling_from_logits as from_logits

    seed = seed_on_the_gpu()
    return (lambda x: from_logits(x / TEMPERATURE, job.k, job.top_p, **seed)) if job.k else None


def sglang(job: Job) -> Sampler:
    """Its softmax and FlashInfer's rejection sampler. With a k, p is a share of the whole row."""
    from flashinfer.sampling import top_k_top_p_sampling_from_probs, top_p_sampling_from_probs
    from sglang.kernels.ops.sampling.softmax_jit import softmax

    (temperature, k, p), seed = job.options(), seed_on_the_gpu()

    def call(x: Tensor) -> Any:
        probs = softmax(x, temperature)
        if job.k:
            return top_k_top_p_sampling_from_probs(probs, k, p, filter_apply_order="joint", **seed)
        return top_p_sampling_from_probs(probs, p, **seed)

    return call


def flashinfer_cluster(job: Job) -> Sampler | None:
    """FlashInfer's cluster sampler. It takes probabilities, so SGLang's softmax comes first."""
    from flashinfer.cake_sampling import top_k_top_p_sampling_from_probs as from_probs
    from sglang.kernels.ops.sampling.softmax_jit import softmax

    if not 0 < job.k <= 1024:
        return None
    (temperature, k, p), seed = job.options(), {"philox_seed": 1, "philox_offset": 0}
    return lambda x: from_probs(softmax(x, temperature), k, p, top_k_max=job.k, **seed)


def installed() -> dict[str, Adapter]:
    found: dict[str, Adapter] = {"torch": with_torch}
    if find_spec("flashinfer"):
        found["flashinfer"] = flashinfer_from_logits
        if find_spec("sglang"):
            found |= {"sglang": sglang, "flashinfer-cluster": flashinfer_cluster}
    return found


def time_us(job: Job, call: Sampler, inputs: list[Tensor]) -> float:
    if job.group != "eager":
        return round(stopwatch.between_us(call, inputs, BUDGET_MS), 2)
    parts = itertools.cycle([inputs[0][:rows] for rows in range(job.rows // 2, job.rows + 1)])
    return round(stopwatch.eager_us(lambda _: call(next(parts)), None, repeats=3), 1)


def problem(job: Job, x: Tensor) -> str:
    """The kernel's `exp2` is not the reference's, so it may draw from very slightly elsewhere."""
    uniforms = torch.linspace(0.01, 0.99, len(x), device=x.device)
    tokens = [sample(x, temperature=TEMPERATURE, top_k=job.k, top_p=job.top_p, uniforms=uniforms)]
    for nearby in (uniforms - 1e-4, uniforms + 1e-4):
        tokens.append(reference.draw(x, Settings(TEMPERATURE, job.k, job.top_p, 0, nearby))[0])
    drawn, most, least = x.gather(1, torch.stack(tokens, 1)).T
    return "" if ((least <= drawn) & (drawn <= most)).all() else "not the reference's tokens"


def peer_us(job: Job, adapter: Adapter, inputs: list[Tensor]) -> float | None:
    """None if it does not serve the case, or says that it cannot."""
    try:
        return time_us(job, peer, inputs) if (peer := adapter(job)) else None
    except (RuntimeError, ValueError, AssertionError) as error:
        print(f"{adapter.__name__} on {job.name}: {error}", file=sys.stderr)
        return None


def race(job: Job) -> Row:
    inputs = job.rotation()
    adapters = {"torch": with_torch} if job.group == "eager" else installed()
    return {
        "group": job.group,
        "case": job.name,
        "problem": problem(job, inputs[0]),
        "ours": time_us(job, ours(job), inputs),
        "peers": {name: peer_us(job, adapter, inputs) for name, adapter in adapters.items()},
    }


def compile_kernels(adapter: Adapter, chosen: list[Job], pipe: Connection) -> None:
    for job in chosen:
        with contextlib.suppress(Exception):  # reported when the case is timed
            if sampler := adapter(job):
                sampler(job.logits())


def warm_up_tasks() -> list[Task]:
    """Tasks that fill the kernel caches."""
    peers = [adapter for adapter in installed().values() if adapter is not with_torch]
    tasks = [(compile_kernels, ours, jobs()[share::6]) for share in range(6)]
    return tasks + [(compile_kernels, adapter, jobs()) for adapter in peers]


def run() -> dict[str, Any]:
    """The record: the machine, and a result for each case."""
    print(f"measuring sample beside {', '.join(installed())}", file=sys.stderr)
    results = [*map(race, jobs())]
    return {"machine": stopwatch.machine(), "sources": fingerprints(), "results": results}


def report(record: dict[str, Any]) -> str:
    """A table for each group."""
    parts = [provenance(record, [KERNELS[0], "kernels of sample"])]
    for group in dict.fromkeys(row["group"] for row in record["results"]):
        rows = [row for row in record["results"] if row["group"] == group]
        parts.append(beside_peers(group, rows))
    return "\n\n".join(parts + problems(record["results"]))
