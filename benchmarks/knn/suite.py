"""Time and check `knn` on every case, and lay the record out as tables."""

import contextlib
import itertools
import random
import sys
from collections.abc import Callable
from dataclasses import replace
from multiprocessing.connection import Connection
from typing import Any

import torch
from torch import Tensor

from benchmarks.knn import peers
from benchmarks.knn.corpora import Case, cases
from benchmarks.topk.fingerprints import fingerprints
from benchmarks.topk.processes import Task
from benchmarks.topk.tables import beside_peers, figure, problems, provenance, table
from course_lib.teaching import stopwatch
from course_lib.topk import explain_knn, knn

Row = dict[str, Any]

CHECKED = 16  # queries of each case, against fp64
WARMERS = 12  # processes that share the compiling
BUDGET_MS = 10  # of replays, for each time
MANY_SCORES = 10**8  # from here on a call takes torch milliseconds, and two are enough
SIZES = random.Random(0)


def problem(case: Case, queries: Tensor, corpus: Tensor, indices: Tensor) -> str:
    """What is wrong with some of the answers. Scores closer than fp32 can tell may swap."""
    x, y, indices = queries[-CHECKED:].double(), corpus.double(), indices[-CHECKED:].long()
    if indices.shape != (len(x), case.k) or (indices.sort().values.diff() == 0).any():
        return "missing or repeated indices"
    if case.metric == "cosine":
        x, y = (torch.nn.functional.normalize(rows) for rows in (x, y))
    scores = x @ y.T - (y.square().sum(1) / 2 if case.metric == "l2" else 0)
    slack = 1e-5 * x.norm(dim=1, keepdim=True) * y.norm(dim=1).max()
    kth = scores.topk(case.k).values[:, -1:]
    return "not the nearest" if (scores.gather(1, indices) < kth - slack).any() else ""


def in_a_graph(case: Case, make: Callable[..., Any], queries: Tensor, corpus: Tensor) -> float:
    calls = 2 if case.q * case.n > MANY_SCORES else 10
    return stopwatch.between_us(make(case, corpus), [queries] * calls, BUDGET_MS)


def eagerly(case: Case, make: Callable[..., Any], queries: Tensor, corpus: Tensor) -> float:
    """Each call takes from half to all of the queries and of the corpus, at random.

    So a peer's norms are part of the call. No two contenders draw the same sizes, because cuBLAS
    remembers its choice of kernel for each.
    """

    def part(x: Tensor) -> Tensor:
        return x[: SIZES.randint(len(x) // 2, len(x))]

    def call(_: None) -> None:
        x, rows = inputs.pop()
        make(case, rows)(x)

    calls, repeats = 50, 5
    inputs = [(part(queries), part(corpus)) for _ in range(1 + calls * repeats)]
    return stopwatch.eager_us(call, None, calls, repeats)


def measure(case: Case) -> Row:
    torch.manual_seed(0)
    queries, corpus = case.data()
    timer = eagerly if case.group == "eager" else in_a_graph
    row: Row = {"ours": round(timer(case, peers.ours, queries, corpus), 1)}
    torch.cuda.reset_peak_memory_stats()
    _values, indices = knn(queries, corpus, case.k, metric=case.metric)
    extra = torch.cuda.max_memory_allocated() - torch.cuda.memory_allocated()
    row["extra_mb"], row["problem"] = round(extra / 1e6, 2), problem(case, queries, corpus, indices)
    row["kernel"] = explain_knn(queries, corpus, case.k, metric=case.metric).kernel
    for name, make in peers.installed().items() if case.group != "hard" else ():
        search = make(case, corpus)
        if search and not problem(case, queries, corpus, search(queries)):
            row.setdefault("peers", {})[name] = round(timer(case, make, queries, corpus), 1)
    return row


def compile_kernels(chosen: list[Case], pipe: Connection) -> None:
    for case in chosen:
        queries, corpus = replace(case, kind="normal").data()
        for make in (peers.ours, *peers.installed().values()):
            with contextlib.suppress(Exception):  # reported when the case is measured
                make(case, corpus)(queries)  # type: ignore[misc]


def make_data(case: Case, pipe: Connection) -> None:
    with contextlib.suppress(OSError):  # reported when the case is measured
        case.data()


def warm_up_tasks() -> list[Task]:
    """Tasks that fill the caches of kernels and embeddings."""
    wanted = [case for case in cases() if case.group != "hard"]
    tasks: list[Task] = [(compile_kernels, wanted[share::WARMERS]) for share in range(WARMERS)]
    return tasks + [(make_data, case) for case in wanted if case.kind == "sentences"][:1]


def run() -> dict[str, Any]:
    """The record: the machine, and a result for each case."""
    print(f"measuring knn: {len(cases())} cases", file=sys.stderr)
    results = []
    for case in cases():
        try:
            results.append(
                {"group": case.group, "case": case.shape, "kind": case.kind} | measure(case)
            )
        except OSError as error:  # the model of the sentences cannot be downloaded
            print(f"skipped {case.shape} ({case.kind}): {error}", file=sys.stderr)
    return {"machine": stopwatch.machine(), "sources": fingerprints(), "results": results}


def report(record: dict[str, Any]) -> str:
    """A table for each group. A hard corpus is compared with normal data of its shape."""
    results, parts = record["results"], [provenance(record, ["kernels of knn"])]
    normal = {row["case"]: row["ours"] for row in results if row["group"] == "race"}
    for group, members in itertools.groupby(results, lambda row: row["group"]):
        rows = list(members)
        if group == "hard":
            ratios = {(row["case"], row["kind"]): row["ours"] / normal[row["case"]] for row in rows}
            shapes, kinds = (dict.fromkeys(row[key] for row in rows) for key in ("case", "kind"))
            lines = [[s, *(figure(ratios[s, kind], "x") for kind in kinds)] for s in shapes]
            parts.append(table(["time, against normal data", *kinds], lines))
            continue
        memory = ["our extra MB", *(figure(row["extra_mb"]) for row in rows), ""]
        parts.append(beside_peers(group, rows, memory))
    return "\n\n".join(parts + problems(results))
