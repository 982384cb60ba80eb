"""The suites beyond the race. Each measures its trials beside a baseline, and checks them."""

import contextlib
import os
import platform
import sys
import tempfile
import time
from collections.abc import Callable
from dataclasses import dataclass
from multiprocessing.connection import Connection
from typing import Any

import torch
from torch import Tensor

from benchmarks.topk import calls, trials
from benchmarks.topk.fingerprints import fingerprints
from benchmarks.topk.processes import Task, side_by_side
from benchmarks.topk.trials import Trial
from course_lib.teaching import stopwatch
from course_lib.teaching.judge import fault
from course_lib.topk import dispatch, explain, topk, topk_ragged

Row = dict[str, Any]

CACHE_VARIABLES = ("TRITON_CACHE_DIR", "CUTE_DSL_CACHE_DIR", "XDG_CACHE_HOME")
WARMERS = 16  # processes that share the compiling


def verdict(trial: Trial, x: Tensor, backend: str | None) -> Row:
    """Which kernel takes the trial, and what is wrong with its answer."""
    choice, answer = (trial.call(f, backend=backend)(x) for f in (explain, topk))
    problem = fault(x, answer, trial.k, trial.dim, trial.largest, trial.sorted)
    return {"kernel": f"{choice.backend}: {choice.kernel}", "problem": problem or ""}


def in_a_graph(trial: Trial, backend: str | None) -> Row:
    x = trial.input()
    inputs = stopwatch.rotation(x, fewest=4, most=24)
    calls = trial.call(topk, backend=backend), trial.call(torch.topk)
    ours, baseline = (stopwatch.graph_us(call, inputs, budget_ms=2) for call in calls)
    return {"ours": ours, "baseline": baseline, **verdict(trial, x, backend)}


def eagerly(trial: Trial, backend: str | None, device: str = "cuda", calls: int = 300) -> Row:
    x = trial.input(device)
    both = trial.call(topk, backend=backend), trial.call(torch.topk)
    ours, baseline = (stopwatch.eager_us(call, x, calls) for call in both)
    return {"ours": ours, "baseline": baseline, **verdict(trial, x, backend)}


def on_the_cpu(trial: Trial, backend: str | None) -> Row:
    return eagerly(trial, "reference", "cpu", calls=1)


def extra_memory(trial: Trial, backend: str | None) -> Row:
    """The peak beyond the input and output, beside a tenth of the input plus four outputs."""
    x = trial.input()
    checked = verdict(trial, x, backend)
    torch.cuda.reset_peak_memory_stats()
    values, indices = trial.call(topk, backend=backend)(x)
    extra = torch.cuda.max_memory_allocated() - torch.cuda.memory_allocated()
    allowed = x.nbytes / 10 + 4 * (values.nbytes + indices.nbytes)
    return {"ours": extra / 1e6, "baseline": allowed / 1e6, **checked}


def ragged(trial: Trial, backend: str | None) -> Row:
    lengths = torch.linspace(1000, trial.n, trial.rows).long().tolist()
    tensors = [row[:n].clone() for row, n in zip(trial.input(), lengths, strict=True)]
    answers = zip(*topk_ragged(tensors, trial.k), strict=True)
    problems = [fault(x, answer, trial.k) for x, answer in zip(tensors, answers, strict=True)]
    return {
        "ours": stopwatch.eager_us(lambda xs: topk_ragged(xs, trial.k), tensors, 20),
        "baseline": stopwatch.eager_us(lambda xs: [x.topk(trial.k) for x in xs], tensors, 5),
        "kernel": "topk_ragged",
        "problem": next(filter(None, problems), ""),
    }


def time_first_call(trial: Trial, backend: str | None, cache: str, pipe: Connection) -> None:
    os.environ.update(dict.fromkeys(CACHE_VARIABLES, cache))
    x = trial.input()
    start = time.perf_counter()
    dispatch.load(trial.call(explain, backend=backend)(x).backend)
    imported = time.perf_counter()
    trial.call(topk, backend=backend)(x)
    torch.cuda.synchronize()
    seconds = {"import": imported - start, "call": time.perf_counter() - imported}
    pipe.send(seconds | verdict(trial, x, backend))


def first_calls(chosen: list[Trial], backend: str | None) -> list[Row]:
    """Each trial in a new process with empty caches, and then in another with what that left."""
    with tempfile.TemporaryDirectory() as folder:
        tasks = [(time_first_call, t, backend, f"{folder}/{i}") for i, t in enumerate(chosen)]
        at_once = max(1, (os.cpu_count() or 1) // 8)  # a Triton call compiles in several threads
        rounds = [tasks[first : first + at_once] for first in range(0, len(tasks), at_once)]
        cold, warm = ([row for some in rounds for row in side_by_side(some, 300)] for _ in range(2))
    return [
        {"baseline": first["call"], "ours": later.pop("call"), **later}
        if first and later
        else {"problem": "the process died"}
        for first, later in zip(cold, warm, strict=True)
    ]


@dataclass(frozen=True)
class Suite:
    trials: Callable[[], list[Any]]  # each with a group and a name
    measure: Callable[[Any, str | None], Row] | None  # None: by `first_calls`
    unit: str = "µs"
    ours: str = "ours"
    baseline: str = "torch.topk"


SUITES = {
    "sweep": Suite(trials.sweep, in_a_graph),
    "scores": Suite(trials.scores, in_a_graph),
    "adversarial": Suite(trials.adversarial, in_a_graph),
    "others": Suite(trials.others, in_a_graph),
    "eager": Suite(trials.small, eagerly),
    "calls": Suite(calls.trials, calls.measure),
    "memory": Suite(trials.memory, extra_memory, "MB", baseline="allowance"),
    "compile": Suite(trials.first_calls, None, "s", "later process", "empty cache"),
    "ragged": Suite(trials.ragged, ragged, baseline="loop over torch.topk"),
    "cpu": Suite(trials.on_the_cpu, on_the_cpu),
}


def compile_kernels(chosen: list[Trial | calls.Way], backend: str | None, pipe: Connection) -> None:
    for trial in chosen:
        with contextlib.suppress(Exception):  # reported when the trial is measured
            if isinstance(trial, calls.Way):
                calls.warm_up(trial, backend)
                continue
            if trial.group == "ragged":
                ragged(trial, backend)
            trial.call(topk, backend=backend)(trial.input())


def warm_up_tasks(names: list[str], backend: str | None) -> list[Task]:
    """Tasks that fill the kernel caches. The data's kind changes no kernel, so one will do."""
    wanted = [t for name in names if name not in ("compile", "cpu") for t in SUITES[name].trials()]
    wanted = [trial for trial in wanted if getattr(trial, "kind", "normal") == "normal"]
    workers = min(WARMERS, os.cpu_count() or 1, len(wanted))
    return [(compile_kernels, wanted[share::workers], backend) for share in range(workers)]


def run(name: str, backend: str | None) -> dict[str, Any]:
    """A suite's record: the machine, and a result for each trial."""
    suite, chosen = SUITES[name], SUITES[name].trials()
    print(f"measuring {name}: {len(chosen)} cases", file=sys.stderr)

    def attempt(trial: Trial) -> Row:
        assert suite.measure is not None
        try:
            return suite.measure(trial, backend)
        except RuntimeError as error:  # out of memory, or refused by the named backend
            return {"problem": str(error).splitlines()[0][:200]}

    rows = [attempt(trial) for trial in chosen] if suite.measure else first_calls(chosen, backend)
    results = [
        {"group": trial.group, "case": trial.name}
        | {
            key: round(value, 3) if isinstance(value, float) else value
            for key, value in row.items()
        }
        for trial, row in zip(chosen, rows, strict=True)
    ]
    if name == "cpu":
        device = f"{platform.machine()} CPU, threads: {torch.get_num_threads()}"
        return {"machine": {"device": device, "torch": str(torch.__version__)}, "results": results}
    return {"machine": stopwatch.machine(), "sources": fingerprints(), "results": results}
