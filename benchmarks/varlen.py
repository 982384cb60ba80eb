"""`topk_varlen` on the indexer shapes, beside the kernels that take lengths, and beside `topk`."""

import contextlib
import functools
import itertools
import sys
from collections.abc import Callable
from multiprocessing.connection import Connection
from typing import Any

import torch
from torch import Tensor

from benchmarks.topk import peers
from benchmarks.topk.cases import CONTRACTS, DTYPES, SHAPES, Case
from benchmarks.topk.contender import inputs_of, random_input, wrong_values
from benchmarks.topk.fingerprints import fingerprints
from benchmarks.topk.peers import PEERS, Runner, per_row
from benchmarks.topk.processes import Task
from benchmarks.topk.tables import (
    KERNELS,
    beside_peers,
    problems,
    provenance,
    ratios_column,
)
from course_lib.teaching import stopwatch
from course_lib.topk import topk, topk_varlen

Row = dict[str, Any]
Adapter = Callable[[Case, bool, Tensor], Runner | None]  # the last argument is the lengths

CASES = [Case(*shape, dtype) for shape in SHAPES["indexer"] for dtype in DTYPES]
EAGER = [Case(16, 2048, 64, "fp32"), Case(32, 32768, 2048, "fp32")]
BUDGET_MS = 5  # of replays, for each time


def spread_lengths(case: Case) -> Tensor:
    """Evenly from N down to N / 8, in a shuffled order."""
    order = torch.randperm(case.rows, generator=torch.Generator().manual_seed(0))
    return torch.linspace(case.n, case.n // 8, case.rows)[order].int().cuda()


def masked(x: Tensor, lengths: Tensor) -> Tensor:
    return x.masked_fill(torch.arange(x.shape[1], device=x.device) >= lengths[:, None], -torch.inf)


def ours(case: Case, sort: bool, lengths: Tensor) -> Runner:
    """Unsorted, it gives int32 indices as the peers do. They give no values, and it does."""
    kind = torch.int64 if sort else torch.int32
    return Runner(lambda x: topk_varlen(x, case.k, lengths, sorted=sort, index_dtype=kind))


def with_torch(case: Case, sort: bool, lengths: Tensor) -> Runner:
    return Runner(lambda x: masked(x, lengths).topk(case.k, sorted=sort))


def installed() -> dict[str, Adapter]:
    found: dict[str, Adapter] = {"torch": with_torch}
    if PEERS["sglang-v2"].installed:
        found["sglang-v2"] = peers.sglang_v2
        found["sglang-v2 ragged"] = functools.partial(peers.sglang_v2, ragged=True)
    if PEERS["flashinfer-gvr2"].installed:
        found["flashinfer-gvr2"] = peers.flashinfer_gvr2
    return found


def problem(runner: Runner, case: Case, sort: bool, lengths: Tensor) -> str:
    x = inputs_of(case)[0]
    return wrong_values(masked(x, lengths), runner.call(x), case.k, sort)


def in_a_graph(call: Callable[[Tensor], Any], case: Case) -> float:
    return round(stopwatch.between_us(call, inputs_of(case), BUDGET_MS), 2)


def race(case: Case, contract: str) -> Row:
    """A peer counts if its answer is right."""
    sort, lengths = contract == "sorted", spread_lengths(case)
    runner, whole = ours(case, sort, lengths), ours(case, sort, per_row(case, case.n))
    row: Row = {
        "group": contract,
        "case": case.name,
        "problem": problem(runner, case, sort, lengths),
        "ours": in_a_graph(runner.call, case),
        "whole rows": in_a_graph(whole.call, case),
        "topk": in_a_graph(lambda x: topk(x, case.k, sorted=sort), case),
        "peers": {},
    }
    for name, adapter in installed().items():
        if peer := adapter(case, sort, lengths):
            wrong = problem(peer, case, sort, lengths)
            row["peers"][name] = None if wrong else in_a_graph(peer.call, case)
    return row


def eagerly(case: Case) -> Row:
    """As in decoding: the rows are one longer at each call, and their number changes too."""
    scores, lengths = inputs_of(case)[0], spread_lengths(case)

    def time(adapter: Callable[..., Runner]) -> float:
        counts = itertools.cycle(range(case.rows // 2, case.rows))
        sizes = [(next(counts), n) for n in range(case.n - 400, case.n)]
        calls = iter([(adapter(case, True, lengths[:r]).call, scores[:r, :n]) for r, n in sizes])

        def step(_: None) -> Any:
            call, x = next(calls)
            return call(x)

        return round(stopwatch.eager_us(step, None, 100, 3), 1)

    wrong = problem(ours(case, True, lengths), case, True, lengths)
    row = {"group": "eager", "case": case.name, "problem": wrong}
    return row | {"ours": time(ours), "peers": {"torch": time(with_torch)}}


def compile_kernels(adapter: Adapter | None, cases: list[Case], pipe: Connection) -> None:
    """No adapter stands for `topk`."""
    for case, sort in itertools.product(cases, (True, False)):
        with contextlib.suppress(Exception):  # reported when the case is timed
            if adapter is None:
                topk(random_input(case), case.k, sorted=sort)
            elif runner := adapter(case, sort, spread_lengths(case)):
                runner.call(random_input(case))


def warm_up_tasks() -> list[Task]:
    """Tasks that fill the kernel caches."""
    others = [None, *(adapter for adapter in installed().values() if adapter is not with_torch)]
    tasks = [(compile_kernels, ours, (CASES + EAGER)[share::5]) for share in range(5)]
    return tasks + [(compile_kernels, each, CASES[share::2]) for each in others for share in (0, 1)]


def run() -> dict[str, Any]:
    """The record: the machine, and a result for each case."""
    print(f"measuring varlen beside {', '.join(installed())}", file=sys.stderr)
    results = [race(case, contract) for case in CASES for contract in CONTRACTS]
    results += map(eagerly, EAGER)
    return {"machine": stopwatch.machine(), "sources": fingerprints(), "results": results}


def report(record: dict[str, Any]) -> str:
    """A table for each contract, and one for eager calls."""
    parts = [provenance(record, [KERNELS[0], "kernels of topk_varlen"])]
    for group in (*CONTRACTS, "eager"):
        rows = [row for row in record["results"] if row["group"] == group]
        ratios = [row["whole rows"] / row["topk"] for row in rows if "topk" in row]
        more = [ratios_column("whole rows, time over `topk`'s", ratios)] if ratios else []
        parts.append(beside_peers(group, rows, *more))
    return "\n\n".join(parts + problems(record["results"]))
