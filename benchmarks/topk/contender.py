"""Check and time one contender of the race. This runs in that contender's own process."""

import contextlib
import functools
import statistics
import traceback
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from multiprocessing.connection import Connection

import torch
from torch import Tensor

from benchmarks.topk.cases import DTYPES, Case
from benchmarks.topk.peers import Output, Peer, Runner
from course_lib.teaching import stopwatch

EAGER_BYTES = 1 << 20  # inputs up to this size are also timed without a graph

Job = tuple[Case, str]  # a case and a contract


@dataclass
class Result:
    peer: str
    case: str
    contract: str
    us: float | None = None  # back to back. None: it failed, and `problem` says how
    spread: float | None = None  # (slowest - fastest replay) / median
    eager_us: float | None = None
    between_us: float | None = None  # between ordinary kernels: the time that is published
    completed: bool = False  # torch calls were added to sort its output
    problem: str = ""  # empty: exact
    stored: bool = False  # taken from an earlier run


def wrong_values(x: Tensor, output: Output, k: int, sort: bool) -> str:
    """What is wrong with `output` as a top-k of `x`. Peers may break ties as they like."""
    values, indices = output
    if indices.shape != (len(x), k):
        return f"indices have shape {tuple(indices.shape)}"
    if sort and (values is None or indices.dtype != torch.int64):
        return "needs values and int64 indices"
    if indices.min() < 0 or indices.max() >= x.shape[1]:
        return "index out of range"
    if (indices.sort().values.diff() == 0).any():
        return "repeated index"
    picked, expected = x.gather(1, indices.long()), x.topk(k).values
    if not torch.equal(picked.sort(descending=True).values, expected):
        return "not the top k"
    if sort and not torch.equal(picked, expected):
        return "not in order"
    if values is not None and (values.dtype != x.dtype or not torch.equal(values, picked)):
        return "values differ from the input's"
    return ""


def random_input(case: Case) -> Tensor:
    return torch.randn(case.rows, case.n, dtype=DTYPES[case.dtype], device="cuda")


@functools.lru_cache(maxsize=1)
def inputs_of(case: Case) -> list[Tensor]:
    """A rotation in which each tensor has values of its own, the same for every contender."""
    torch.manual_seed(0)
    return [x.normal_() for x in stopwatch.rotation(random_input(case))]


def measure(runner: Runner, case: Case, result: Result) -> Iterator[Result]:
    """Check and time one runner. The time is yielded early, in case the last check kills it."""
    inputs, sort = inputs_of(case), result.contract == "sorted"
    problem = wrong_values(inputs[0], runner.call(inputs[0]), case.k, sort)
    graph, outputs = stopwatch.capture(runner.call, inputs)
    samples = stopwatch.replay_us(graph, len(inputs))
    for position in (0, -1):  # what was timed must itself write the right answer
        outputs[position][1].fill_(-1)
    graph.replay()
    for position in (0, -1):
        problem = problem or wrong_values(inputs[position], outputs[position], case.k, sort)
    us = statistics.median(samples)
    result = replace(result, us=round(us, 3), spread=round((max(samples) - min(samples)) / us, 3))
    del graph, outputs
    result.between_us = round(stopwatch.between_us(runner.call, inputs), 3)
    if inputs[0].nbytes <= EAGER_BYTES:
        result.eager_us = round(stopwatch.eager_us(runner.call, inputs[0]), 2)
    if not problem:
        yield replace(result, problem="crashed or hung on clustered data")
        x = inputs[0] / 256 + 3  # near-ties overflow the buckets of approximate selectors
        if problem := wrong_values(x, runner.call(x), case.k, sort):
            problem += " on clustered data"
    yield replace(result, problem=problem)


def time_jobs(name: str, peer: Peer, jobs: Sequence[Job], pipe: Connection) -> None:
    """Send results, and None after each job. Stop at an error: CUDA may be unusable after it."""
    for case, contract in jobs:
        result = latest = Result(name, case.name, contract)
        try:
            if runner := peer.adapter(case, contract == "sorted"):
                for latest in measure(runner, case, replace(result, completed=runner.completed)):
                    if case.dtype in peer.inexact:
                        latest.problem = latest.problem or "inexact by design"
                    pipe.send(latest)
                torch.cuda.empty_cache()
        except Exception as error:
            traceback.print_exc(limit=-4)
            message = f"{type(error).__name__}: {error}".splitlines()[0][:200]
            pipe.send(replace(latest, problem=message))
            return
        pipe.send(None)


def build_jobs(peer: Peer, jobs: Sequence[Job], pipe: Connection) -> None:
    """Call the peer once for each job, so that its kernels land in its cache on disk."""
    for case, contract in jobs:
        with contextlib.suppress(Exception):  # reported when the job is timed
            if runner := peer.adapter(case, contract == "sorted"):
                runner.call(random_input(case))
                torch.cuda.empty_cache()
