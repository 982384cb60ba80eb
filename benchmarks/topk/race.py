"""Race this library against public kernels. All compile at once, then each is timed alone."""

import contextlib
import functools
import sys
from dataclasses import asdict
from multiprocessing.connection import Connection
from typing import Any

from benchmarks.topk.cases import CONTRACTS, Case
from benchmarks.topk.contender import Job, Result, build_jobs, time_jobs
from benchmarks.topk.fingerprints import fingerprints
from benchmarks.topk.peers import PEERS, Peer, torch_like
from benchmarks.topk.processes import Task, child

CANDIDATE = "candidate"  # this library's name in the results
PATIENCE = 60  # seconds for one contender on one case
MOST_RESTARTS = 16


def contenders(names: list[str], backend: str | None) -> dict[str, Peer]:
    ours = functools.partial(torch_like, "course_lib.topk", backend=backend)
    return {name: PEERS[name] for name in names} | {CANDIDATE: Peer("course_lib", ours, 8)}


def jobs_of(cases: list[Case]) -> list[Job]:
    return [(case, contract) for case in cases for contract in CONTRACTS]


def warm_up_tasks(peers: dict[str, Peer], cases: list[Case]) -> list[Task]:
    return [
        (build_jobs, peer, jobs_of(cases[share :: peer.builders]))
        for peer in peers.values()
        for share in range(min(peer.builders, len(cases)))
    ]


def time_peer(name: str, peer: Peer, cases: list[Case]) -> list[Result]:
    """Time every job. A failure costs that job and a new process; a hang costs the rest."""
    jobs = jobs_of(cases)
    results: dict[Job, Result] = {}
    for _ in range(MOST_RESTARTS):
        hung = False
        with child(time_jobs, name, peer, jobs) as pipe, contextlib.suppress(EOFError):
            while jobs and not (hung := not pipe.poll(PATIENCE)):
                if result := pipe.recv():
                    results[jobs[0]] = result
                else:
                    jobs.pop(0)
        if jobs:
            case, contract = job = jobs.pop(0)
            problem = f"no answer in {PATIENCE} s" if hung else "the process died"
            results.setdefault(job, Result(name, case.name, contract, problem=problem))
        if hung or not jobs:
            break
    untried = [Result(name, case.name, contract, problem="not tried") for case, contract in jobs]
    return [*results.values(), *untried]


def send_floor(pipe: Connection) -> None:
    from course_lib.teaching.stopwatch import (
        floor,  # needs Triton, which merely printing results does not
    )

    pipe.send(floor.measure())


def run(peers: dict[str, Peer], cases: list[Case]) -> dict[str, Any]:
    """The race's record: the machine, each case's floor, and every result."""
    with child(send_floor) as pipe:
        machine = pipe.recv()
    results = []
    for name, peer in peers.items():
        print(f"timing {name}", file=sys.stderr)
        results += time_peer(name, peer, cases)
    floors = {
        case.name: max(case.moved_bytes / machine["read_gb_per_s"] / 1e3, machine["trivial_us"])
        for case in cases
    }
    return {
        "machine": machine,
        "sources": fingerprints(),
        "floor_us": {name: round(us, 3) for name, us in floors.items()},
        "results": [asdict(result) for result in results],
    }
