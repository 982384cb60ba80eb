"""The choice of backend, `explain`, the launcher cache and the row helpers."""

import subprocess
import sys
from types import SimpleNamespace

import pytest
import torch

from course_lib.topk import (
    dispatch,
    explain,
    flatten_last_dim,
    last_dim_row_major_ok,
    normalise_dim,
    reference,
    shortcuts,
    topk,
    unflatten_last_dim,
)


@pytest.fixture
def backends(monkeypatch):
    """Stand-ins for the GPU backends, with an empty cache. They take only k <= 2 and k <= 3."""
    prepared = []

    def stand_in(name, most):
        def prepare(x, *options):
            prepared.append(name)
            return lambda x: reference.topk(x, *options)

        return SimpleNamespace(
            refusal=lambda x, k, dim: f"k is over {most}" if k > most else None,
            plan=lambda *call: (f"{name} kernel", "it fits"),
            prepare=prepare,
        )

    modules = {"cute": stand_in("cute", 2), "triton": stand_in("triton", 3), "reference": reference}
    monkeypatch.setattr(dispatch, "load", modules.get)
    monkeypatch.setattr(dispatch, "on_a_gpu", lambda x: True)
    monkeypatch.setattr(dispatch, "_launchers", {})
    monkeypatch.setattr(shortcuts, "known", {})
    monkeypatch.setattr(dispatch, "_failures", {})
    return SimpleNamespace(modules=modules, prepared=prepared)


def test_the_first_backend_that_takes_a_call_runs_it(backends):
    x = torch.arange(5.0)
    assert [explain(x, k).backend for k in (2, 3, 4)] == ["cute", "triton", "reference"]
    assert str(explain(x, 3)) == "triton: triton kernel (it fits)\n  not cute: k is over 2"
    assert [topk(x, k).indices[-1] for k in (2, 3, 4)] == [3, 2, 1]
    assert backends.prepared == ["cute", "triton"]


def test_a_named_backend_never_falls_back(backends):
    with pytest.raises(RuntimeError, match=r"'cute' cannot take this call: k is over 2"):
        topk(torch.arange(5.0), 3, backend="cute")
    choice = explain(torch.arange(5.0), 3, backend="cute")
    assert (choice.backend, choice.passed_over) == (None, {"cute": "k is over 2"})


def test_a_reluctant_backend_is_passed_over_unless_it_is_named(backends):
    backends.modules["cute"].reluctance = lambda *call: None if call[-1] else "it is slow unsorted"
    x = torch.arange(5.0)
    assert explain(x, 2).backend == explain(x, 2, sorted=False, backend="cute").backend == "cute"
    assert explain(x, 2, sorted=False).passed_over == {"cute": "it is slow unsorted"}
    topk(x, 2, sorted=False)
    assert backends.prepared == ["triton"]


def test_a_backend_that_cannot_compile_is_reported_and_passed_over(backends):
    def broken(*call):
        raise OSError("the driver is too old")

    backends.modules["cute"].prepare = broken
    x = torch.arange(5.0)
    with pytest.raises(OSError, match="too old"):
        topk(x, 1, backend="cute")
    with pytest.warns(RuntimeWarning, match="too old"):
        assert topk(x, 1).indices.tolist() == [4]
    assert explain(x, 1).backend == "triton"
    assert "too old" in explain(x, 1).passed_over["cute"]


def test_a_launcher_is_shared_only_by_calls_of_one_signature(backends):
    x = torch.arange(16.0).view(4, 4)
    for same in (x, -x, x.clone()):
        topk(same, 2)
    assert len(backends.prepared) == 1
    others = [(x.T, 2), (x[:3], 2), (x.half(), 2), (x, 1), (x, 2, 0), (x, 2, -1, False)]
    for call in [*others, (x, 2, -1, True, False)]:
        topk(*call)
    assert len(backends.prepared) == 8


def test_the_cache_is_bounded(backends, monkeypatch):
    monkeypatch.setattr(dispatch, "MOST_LAUNCHERS", 4)
    monkeypatch.setattr(shortcuts, "MOST_KS", 4)
    for n in range(1, 20):
        assert topk(torch.arange(n), 1).indices.item() == n - 1
        assert len(dispatch._launchers) <= 4 and len(shortcuts.known[1]) <= shortcuts.MOST_CALLS
    for k in range(1, 20):
        assert topk(torch.arange(20), k).indices[-1] == 20 - k
        assert len(shortcuts.known) <= 4


def test_cute_refuses_a_cpu_tensor():
    with pytest.raises(RuntimeError, match="'cute' cannot take this call"):
        topk(torch.ones(4, 1024), 8, backend="cute")


@pytest.mark.slow
def test_it_works_with_neither_kernel_language_and_says_so():
    program = """
import sys
sys.modules["cutlass"] = sys.modules["triton"] = None
import torch
from course_lib.topk import *
x = torch.arange(5.0)
print(topk(x, 2).indices, topk_ragged([x, x[:3]], 1)[1].flatten())
assert "sympy" not in sys.modules, "a first call would wait for that import"
print(explain(x, 2), explain(x, 2, backend="triton"), sep="\\n")
"""
    run = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True)
    assert run.returncode == 0, run.stderr
    assert "tensor([4, 3]) tensor([4, 2])" in run.stdout
    assert "not cute: it cannot be imported" in run.stdout
    assert "not triton: it cannot be imported" in run.stdout


@pytest.mark.parametrize("shape", [(), (3,), (2, 3), (2, 1, 3), (0, 3), (2, 0)], ids=str)
def test_dims_are_those_that_python_indexing_knows(shape):
    x, axes = torch.empty(shape), range(len(shape))
    for dim in range(-5, 5):
        expected = axes[dim] if -len(shape) <= dim < len(shape) else None
        assert normalise_dim(x, dim) == expected
        assert last_dim_row_major_ok(x, dim) == (shape != () and expected == axes[-1])


@pytest.mark.parametrize("shape", [(3,), (2, 3), (2, 4, 3), (0, 3), (2, 0)], ids=str)
def test_flatten_and_unflatten_are_views(shape):
    x = torch.empty(shape)
    rows = flatten_last_dim(x)
    assert rows._base is x and rows.shape == (torch.Size(shape[:-1]).numel(), shape[-1])
    results = torch.empty(len(rows), 2), torch.empty(len(rows), 2, dtype=torch.int64)
    for view, result in zip(unflatten_last_dim(*results, x, 2), results, strict=True):
        assert view._base is result and view.shape == (*shape[:-1], 2)


def test_flatten_refuses_rather_than_copies():
    with pytest.raises(RuntimeError, match="view"):
        flatten_last_dim(torch.empty(2, 3, 4).transpose(0, 1))
    with pytest.raises(ValueError, match="0-d"):
        flatten_last_dim(torch.empty(()))
    assert not last_dim_row_major_ok(torch.empty(4, 6)[:, :3], -1)
