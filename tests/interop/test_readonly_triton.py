"""`ConstTensorWrapper` in real launches: on the GPU if there is one, and else simulated."""

import os
import subprocess
import sys

import pytest
import torch

from course_lib.interop import ConstTensorWrapper, any_cow, const_address
from course_lib.teaching.machine import has_gpu

triton = pytest.importorskip("triton")
tl = pytest.importorskip("triton.language")

from course_lib.teaching.triton_checks import KernelFault, simulated_gpu  # noqa: E402

INTERPRETED = triton.knobs.runtime.interpret
DEVICE = "cuda" if has_gpu() else "cpu"
interpreted_only = pytest.mark.skipif(not INTERPRETED, reason="about the interpreter")


@triton.jit
def copy_kernel(x: tl.const, out, n, stride, BLOCK: tl.constexpr):
    i = tl.program_id(0) * BLOCK + tl.arange(0, BLOCK)
    tl.store(out + i, tl.load(x + i * stride, mask=i < n), mask=i < n)


@triton.jit
def sum_of_firsts_kernel(pair, out):
    tl.store(out, tl.load(pair[0]) + tl.load(pair[1]))


def misbehave(x, HOW: tl.constexpr):
    if HOW == "store":
        tl.store(x + tl.arange(0, 2), 7.0)
    elif HOW == "store the same":
        tl.store(x, tl.load(x))
    elif HOW == "atomic":
        tl.atomic_add(x, 1.0)
    else:
        tl.store(x.to(tl.pointer_type(tl.int32)) + 1, 7)


@triton.jit
def declared_kernel(x: tl.const, HOW: tl.constexpr):
    undeclared_kernel(x, HOW)


undeclared_kernel = triton.jit(misbehave)


def shared_pair(dtype=torch.float32):
    original = (torch.arange(40, device=DEVICE) % 7).to(dtype)
    return original, torch._lazy_clone(original)


def still_shared(original, shared):
    return any_cow(shared) and const_address(shared) == const_address(original)


def copied(kernel, view, **options):
    with torch._C.DisableTorchFunctionSubclass():
        out = torch.empty(view.shape, dtype=view.dtype, device=view.device)
    x = ConstTensorWrapper(view)
    grid = lambda meta: (triton.cdiv(len(out), meta["BLOCK"]),)  # noqa: E731
    kernel[grid](x, out, x.size(0), x.stride(0), **options)
    return out


@pytest.mark.parametrize("dtype", [torch.float32, torch.bfloat16, torch.int64, torch.bool])
@pytest.mark.parametrize("view", [slice(None), slice(3, 30, 4), slice(0, 0)], ids=str)
def test_a_launch_reads_a_shared_tensor_and_leaves_it_shared(dtype, view):
    if dtype is torch.bool and triton.__version__.startswith("3.9") and not INTERPRETED:
        pytest.skip("Triton 3.9 cannot compile a load of bools through a `tl.const` pointer")
    original, shared = shared_pair(dtype)
    assert torch.equal(copied(copy_kernel, shared[view], BLOCK=16), original[view])
    assert still_shared(original, shared)


def test_the_bare_tensor_would_have_been_copied():
    original, shared = shared_pair()
    copy_kernel[(1,)](shared, torch.empty_like(shared), 40, 1, BLOCK=64)
    assert not still_shared(original, shared)


def test_an_autotuned_launch_leaves_it_shared():
    def run_once(launch, quantiles):
        launch()
        return [1.0] * len(quantiles)

    configs = [triton.Config({"BLOCK": block}) for block in (16, 64)]
    bench = None if has_gpu() and not INTERPRETED else run_once
    tuned = triton.autotune(configs, key=["n"], do_bench=bench)(copy_kernel)
    original, shared = shared_pair()
    assert torch.equal(copied(tuned, shared[5:]), original[5:])
    assert len(tuned.configs_timings) == 2 and still_shared(original, shared)


def test_a_launch_inside_an_override_does_not_enter_it_again():
    entries = []

    class Routed(torch.Tensor):
        @classmethod
        def __torch_function__(cls, func, types, args=(), kwargs=None):
            entries.append(func.__name__)
            return copied(copy_kernel, args[0], BLOCK=16)

    original, shared = shared_pair()
    assert torch.equal(torch.clone(shared[1::3].as_subclass(Routed)), original[1::3])
    assert entries == ["clone"] and still_shared(original, shared)


def test_wrappers_work_inside_a_tuple_and_twice_in_one_launch():
    original, shared = shared_pair()
    out, wrapper = torch.empty(1, device=DEVICE), ConstTensorWrapper(shared[3:])
    for pair, total in [((wrapper, ConstTensorWrapper(shared[5:])), 8), ((wrapper, wrapper), 6)]:
        sum_of_firsts_kernel[(1,)](pair, out)
        assert out.item() == total and still_shared(original, shared)


def test_the_output_may_share_a_storage_with_the_wrapped_input():
    both = torch.arange(8.0, device=DEVICE)
    copy_kernel[(1,)](ConstTensorWrapper(both[:4]), both[4:], 4, 1, BLOCK=4)
    assert both.tolist() == [0, 1, 2, 3, 0, 1, 2, 3]


def refuses(kernel, how):
    original, shared = shared_pair()
    with pytest.raises((triton.TritonError, RuntimeError)) as caught:
        kernel[(1,)](ConstTensorWrapper(shared), how)
    error = caught.value
    while error.__cause__:
        error = error.__cause__
    assert "Cannot store to a constant pointer" in str(error)
    assert still_shared(original, shared) and torch.equal(shared, shared_pair()[0])


@pytest.mark.parametrize("how", ["store", "store the same", "atomic"])
def test_a_kernel_that_declares_const_cannot_store(how):
    refuses(declared_kernel, how)


@interpreted_only
@pytest.mark.parametrize("how", ["store", "store the same", "atomic", "cast"])
def test_the_interpreter_refuses_a_store_in_any_kernel(how):
    refuses(undeclared_kernel, how)


@pytest.mark.skipif(INTERPRETED, reason="about the simulator")
@pytest.mark.parametrize("how", ["store", "store the same", "atomic", "cast"])
def test_the_simulator_refuses_a_store_in_any_kernel(how):
    x = torch.zeros(4)
    with simulated_gpu(), pytest.raises(KernelFault, match="may only be read"):
        undeclared_kernel[(1,)](ConstTensorWrapper(x), how)
    assert not x.any()


@pytest.mark.gpu
@pytest.mark.skipif(INTERPRETED, reason="about a compiled launch")
def test_a_launch_allocates_no_gpu_memory():
    original = torch.rand(1 << 20, device="cuda")
    shared, out = torch._lazy_clone(original), torch.empty_like(original)
    before = torch.cuda.memory_allocated()
    torch.cuda.reset_peak_memory_stats()
    copy_kernel[(1024,)](ConstTensorWrapper(shared), out, len(out), 1, BLOCK=1024)
    assert torch.cuda.max_memory_allocated() == before and torch.equal(out, original)


@pytest.mark.slow
@pytest.mark.skipif(INTERPRETED, reason="this is that run")
def test_all_of_this_holds_in_tritons_interpreter():
    command = [sys.executable, "-m", "pytest", "-q", __file__]
    environment = os.environ | {"TRITON_INTERPRET": "1"}
    run = subprocess.run(command, env=environment, capture_output=True, text=True)
    assert run.returncode == 0, run.stdout
