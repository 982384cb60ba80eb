"""The choice of backend, `explain`, the launcher cache and the row helpers."""

import ctypes
import subprocess
import sys
from types import SimpleNamespace

import pytest
import torch

from course_lib.teaching.judge import fault
from course_lib.topk import (
    dispatch,
    explain,
    flatten_last_dim,
    last_dim_row_major_ok,
    launching,
    normalise_dim,
    reference,
    shortcuts,
    topk,
    topk_ragged,
    unflatten_last_dim,
)


def by_address(scores, values, indices, sizes, dtype, largest):
    """A plan for matrices that, like a kernel, sees only addresses and numbers."""
    rows, n, k, step, result_step, stride = sizes

    def at(address, dtype, shape, strides):
        count = 1 + sum((size - 1) * stride for size, stride in zip(shape, strides, strict=True))
        memory = (ctypes.c_char * (count * dtype.itemsize)).from_address(address)
        return torch.frombuffer(memory, dtype=dtype).as_strided(shape, strides)

    answer = reference.by_sorting(at(scores, dtype, (rows, n), (stride, step)), k, 1, largest)
    strides = (k, 1) if result_step == 1 else (1, result_step)
    for address, part in zip((values, indices), answer, strict=True):
        at(address, part.dtype, (rows, k), strides).copy_(part)


@pytest.fixture
def backends(monkeypatch):
    """Stand-ins for the GPU backends, with an empty cache. They take only k <= 2 and k <= 3."""
    prepared = []

    def stand_in(name, most):
        def prepare(x, *options):
            prepared.append(name)
            return lambda *call: by_address(*call, x.dtype, options[2])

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
    monkeypatch.setattr(dispatch, "failures", {})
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


def too_old(*call):
    raise OSError("the driver is too old")


@pytest.mark.parametrize("prepare", [too_old, lambda *call: too_old], ids=["to build", "to load"])
def test_a_backend_that_fails_is_reported_once_and_passed_over(backends, prepare):
    backends.modules["cute"].prepare = prepare
    x = torch.arange(5.0)
    with pytest.raises(OSError, match="too old"):
        topk(x, 1, backend="cute")
    with pytest.warns(RuntimeWarning, match="too old") as warned:
        assert [topk(x, k).indices.tolist() for k in (1, 1, 2)] == [[4], [4], [4, 3]]
    assert len(warned) == 1
    assert explain(x, 1).backend == "triton"
    assert "too old" in explain(x, 1).passed_over["cute"]


def test_running_out_of_memory_is_not_held_against_a_backend(backends):
    def full(*call):
        raise torch.OutOfMemoryError

    backends.modules["cute"].prepare = full
    with pytest.raises(torch.OutOfMemoryError):
        topk(torch.arange(5.0), 1)
    assert not dispatch.failures


@pytest.mark.parametrize("language, warnings", [("torch", 1), ("no_such_language", 0)])
def test_only_an_installed_language_that_fails_to_import_warns(
    backends, monkeypatch, recwarn, language, warnings
):
    backends.modules["cute"] = "it cannot be imported (OSError: no libcuda)"
    monkeypatch.setitem(dispatch.LANGUAGES, "cute", language)
    assert [topk(torch.arange(5.0), k).indices[-1] for k in (1, 2)] == [4, 3]
    assert ["no libcuda" in str(warning.message) for warning in recwarn] == [True] * warnings


def test_ragged_falls_back_to_a_call_for_each_tensor(backends, monkeypatch):
    ragged = pytest.importorskip("course_lib.topk.triton_backend.ragged")
    backends.modules["triton"].ragged = ragged
    monkeypatch.setattr(ragged, "launch", too_old)
    tensors = [torch.arange(5.0), torch.arange(3.0)]
    with pytest.raises(OSError, match="too old"):
        topk_ragged(tensors, 1, backend="triton")
    with pytest.warns(RuntimeWarning, match="too old") as warned:
        assert [topk_ragged(tensors, 1).indices.tolist() for _ in range(2)] == [[[4], [2]]] * 2
    assert len(warned) == 1


def test_a_plan_serves_its_whole_range_and_no_other_call(backends):
    cache = torch.randn(140, 4096)
    for x in (cache[:rows, :n] for rows in (133, 137, 140) for n in (1025, 1031, 1055)):
        assert fault(x, topk(x, 2), 2) is None
    assert len(backends.prepared) == 1
    x = cache[:140, :1025]
    others = [cache[:132, :1025], cache[:, :1057], cache[:, :1040], cache[:, 1:1026], x.half()]
    calls = [(other, 2) for other in [*others, cache[:, :2050:2]]]
    for call in [*calls, (x, 1), (x, 2, 0), (x, 2, -1, False), (x, 2, -1, True, False)]:
        assert fault(call[0], topk(*call), *call[1:]) is None
    assert len(backends.prepared) == 11


def test_a_launcher_checks_each_new_shape_and_k(backends):
    x = torch.arange(12.0).view(3, 4)
    topk(x, 2)
    for input, k in [(x[:, :1], 2), (x, -1), (x, 5)]:
        with pytest.raises(RuntimeError, match="out of range"):
            topk(input, k)
    assert [topk(x[:rows], k).indices.shape for rows, k in [(0, 2), (3, 0)]] == [(0, 2), (3, 0)]


def test_the_plan_for_one_row_is_not_run_on_none():
    x, launched = torch.arange(4.0).view(1, 4), []
    launch = launching.launcher(x, 2, 1, lambda *_: (None, lambda *call: launched.append(call[-1])))
    for rows in (1, 1, 0):
        launch(x[:rows])
    assert [sizes[0] for sizes in launched] == [1]


def test_a_launcher_forgets_rather_than_grows(backends, monkeypatch):
    monkeypatch.setattr(launching, "MOST_REMEMBERED", 4)
    for n in (1, 2, 3, 4, 1, 2, 3, 4, 5, 5, 6, 6, 7, 7, 1):
        assert topk(torch.arange(n), 1).indices.item() == n - 1
    assert len(backends.prepared) == 8  # the first was planned again


OUTS = {  # of a buffer whose first 12 elements are the input, and whether the kernel writes there
    "apart": (lambda buffer: buffer[12:18].view(3, 2), True),
    "overlapping": (lambda buffer: buffer[8:14].view(3, 2), False),
    "misaligned": (lambda buffer: buffer[13:19].view(3, 2), False),
    "strided": (lambda buffer: buffer[12:18].view(2, 3).T, False),
    "negated": (lambda buffer: torch._neg_view(buffer[12:18].view(3, 2)), False),
    "empty": (lambda buffer: buffer.new_empty(0, 0), False),
}


@pytest.mark.parametrize("kind", OUTS)
def test_a_kernel_writes_straight_into_out_only_where_that_is_safe(backends, kind):
    buffer, (values_in, direct) = torch.randn(20), OUTS[kind]
    x, indices, written = buffer[:12].view(3, 4), torch.empty(3, 2, dtype=torch.int64), []
    backends.modules["cute"].prepare = lambda *_: (
        lambda *call: written.append(call[2]) or by_address(*call, x.dtype, True)
    )
    topk(x, 2, out=(torch.empty(3, 2), indices))
    before, version, out = x.clone(), indices._version, (values_in(buffer), indices)
    answer = topk(x, 2, out=out)
    assert answer[0] is out[0] and answer[1] is indices and indices._version > version
    assert fault(before, (out[0].resolve_neg(), indices), 2) is None
    assert (written[-1] == indices.data_ptr()) == direct


def test_a_remembered_call_with_out_still_refuses_a_bad_one(backends):
    x, values, indices = torch.randn(3, 4), torch.empty(3, 2), torch.empty(3, 2, dtype=torch.int64)
    with torch.inference_mode():
        frozen = values.clone()
        topk(x, 2, out=(frozen, indices))
    tracked = values.clone().requires_grad_()
    with torch.no_grad():
        topk(x, 2, out=(tracked, indices))
    topk(x, 2, out=(values, indices))
    for out in [(indices, values), (frozen, indices), (tracked, indices), (values,), (values, 3)]:
        with pytest.raises((RuntimeError, TypeError)):
            topk(x, 2, out=out)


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
