"""Calls share nothing: streams, threads, graphs, devices, and a long run of changing shapes."""

import random
from concurrent.futures import ThreadPoolExecutor

import pytest
import torch

from course_lib.teaching import stopwatch
from course_lib.teaching.hard_inputs import make
from course_lib.teaching.judge import fault
from course_lib.topk import topk

SHAPES = [(300, 128, 8), (40, 4096, 64), (4, 65536, 2048), (2, 1 << 20, 10), (270, 50257, 40)]


def on_gpu(kind, rows, n, k, seed=0):
    return make(kind, rows, n, k=k, device="cuda", seed=seed)


@pytest.mark.gpu
def test_two_streams(target):
    streams = [torch.cuda.Stream(), torch.cuda.Stream()]
    for rows, n, k in SHAPES:
        sources = [on_gpu(kind, rows, n, k) for kind in ("normal", "mixed")]
        target.check(sources[0], k)
        answers = []
        for _ in range(3):
            for stream, source in zip(streams, sources, strict=True):
                stream.wait_stream(torch.cuda.current_stream())
                with torch.cuda.stream(stream):
                    x = torch.zeros_like(source)
                    torch.cuda._sleep(500_000)  # a kernel on any other stream would see zeros
                    answers.append((source, target.topk(x.copy_(source), k)))
        torch.cuda.synchronize()
        assert [fault(source, answer, k) for source, answer in answers] == [None] * 6


@pytest.mark.gpu
def test_a_graph_replayed_on_new_data(target):
    for rows, n, k in SHAPES:
        x = on_gpu("normal", rows, n, k)
        graph, (answer,) = stopwatch.capture(lambda x, k=k: target.topk(x, k), [x])
        for kind in ("constant", "normal", "mixed", "ascending", "normal"):
            x.copy_(on_gpu(kind, rows, n, k, seed=1))
            graph.replay()
            assert fault(x, answer, k) is None, (kind, rows, n, k)


@pytest.mark.gpu
def test_the_host_never_waits(target):
    inputs = [(on_gpu("mixed", *shape), shape[2]) for shape in SHAPES]
    torch.cuda.set_sync_debug_mode("error")
    try:
        answers = [target.topk(x, k) for x, k in inputs]
    finally:
        torch.cuda.set_sync_debug_mode("default")
    for (x, k), answer in zip(inputs, answers, strict=True):
        assert fault(x, answer, k) is None


@pytest.mark.gpu
@pytest.mark.parametrize("backend", ["triton", None])
def test_10000_calls_with_changing_row_counts(backend):
    cases = []
    for n, k in [(256, 8), (4096, 64), (70000, 50)]:
        x = on_gpu("normal", 300, n, k)
        cases.append((x, k, topk(x, k, backend="reference").indices))
    wrong, choose = torch.zeros((), dtype=torch.bool, device="cuda"), random.Random(0)
    for _ in range(10_000):
        (x, k, expected), rows = choose.choice(cases), choose.randint(1, 300)
        wrong |= (topk(x[-rows:], k, backend=backend).indices != expected[-rows:]).any()
    assert not wrong


def test_threads(any_device):
    def work(seed):
        for rows, n, k in [(9, 128, 8), (5, 4096, 64), (2, 65536, 50)] * 3:
            x = make("few_values", rows + seed % 2, n, device=any_device, seed=seed)
            yield fault(x, topk(x, k), k)

    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(lambda seed: set(work(seed)), range(4))) == [{None}] * 4


@pytest.mark.gpu
def test_a_device_that_is_not_current(target):
    if torch.cuda.device_count() < 2:
        pytest.skip("needs two GPUs")
    for rows, n, k in SHAPES:
        for device in ("cuda:0", "cuda:1"):
            target.check(make("mixed", rows, n, k=k, device=device), k)
            assert torch.cuda.current_device() == 0


def test_deterministic_mode_sorts(target):
    x = make("few_values", 2, 600 if target.simulated else 5000, device=target.device)
    target.check(x, 40, sorted=False)  # a launcher cached before the switch must not be reused
    torch.use_deterministic_algorithms(True)
    try:
        answer = target.topk(x, 40, sorted=False)
    finally:
        torch.use_deterministic_algorithms(False)
    assert fault(x, answer, 40, sorted=True) is None


@pytest.mark.gpu
@pytest.mark.parametrize("backend", ["triton", "cute"])
def test_no_compilation_after_a_warm_up(backend, monkeypatch):
    """Rows, N and k are run-time values: a power of two stands for its neighbours."""
    triton, cute = pytest.importorskip("triton"), pytest.importorskip("cutlass.cute")
    if torch.cuda.get_device_capability() < (8, 0):
        pytest.skip("the CuTe DSL needs sm_80")
    inputs = [(on_gpu("normal", 256, n, k), k) for n, k in [(256, 8), (4096, 64), (50257, 50)]]
    for x, k in inputs:
        for power in range(9):
            topk(x[: 1 << power], k, backend=backend)

    def refuse(*arguments, **options):
        raise AssertionError("a kernel was compiled after the warm-up")

    monkeypatch.setattr(triton.knobs.runtime, "jit_cache_hook", refuse)
    monkeypatch.setattr(cute, "compile", refuse)
    for x, k in inputs:
        expected = topk(x, k, backend="reference").indices
        for rows in range(1, 257):
            assert torch.equal(topk(x[:rows], k, backend=backend).indices, expected[:rows])
        assert torch.equal(topk(x, k - 1, backend=backend).indices, expected[:, :-1])
