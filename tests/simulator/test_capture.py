"""The DSL's own ways of compiling and calling all end on the machine."""

import subprocess
import sys

import numpy as np
import pytest
import torch

from course_lib.interop.readonly import ConstDLPackWrapper
from course_lib.teaching.checking.runner import import_file
from course_lib.teaching.machine import has_gpu
from course_lib.teaching.simulator import Fault, KernelFault, read_only, simulate, unwritten

cutlass = pytest.importorskip("cutlass")

from cuda.bindings.driver import CUstream  # noqa: E402
from cutlass import cute  # noqa: E402
from cutlass.cute.runtime import from_dlpack, make_fake_stream, make_ptr  # noqa: E402

from course_lib.teaching.simulator.dsl import cache  # noqa: E402
from course_lib.teaching.simulator.dsl.capture import capturing  # noqa: E402

STREAM, FFI = CUstream(0), "--enable-tvm-ffi"


@pytest.fixture
def ordinary(kernels):
    with capturing():  # As after `setup()` with no GPU.
        yield kernels("ordinary")


def pointer(tensor):
    return make_ptr(cutlass.Float32, tensor.data_ptr(), cutlass.AddressSpace.gmem)


def compiled_once_for_any_length(m, x, y):
    example = from_dlpack(torch.empty(3)).mark_layout_dynamic()
    cute.compile(m.add, example, example, STREAM)(x, y, STREAM)


def through_tvm_ffi(m, x, y):
    fake = cute.runtime.make_fake_compact_tensor(cutlass.Float32, (cute.sym_int(),))
    other = cute.runtime.make_fake_compact_tensor(cutlass.Float32, (cute.sym_int(),))
    stream = make_fake_stream(use_tvm_ffi_env_stream=True)
    cute.compile(m.add, fake, other, stream, options=FFI)(x, y=y)


def pointers_through_tvm_ffi(m, x, y):
    compiled = cute.compile(m.add_pointers, pointer(x), pointer(y), cutlass.Int32(0), options=FFI)
    compiled(x.data_ptr(), y.data_ptr(), len(x))


WAYS = {
    "direct": lambda m, x, y: m.add(x, y, STREAM),
    "from_dlpack": lambda m, x, y: m.add(from_dlpack(x), y=from_dlpack(y), stream=STREAM),
    "numpy": lambda m, x, y: m.add(from_dlpack(x.numpy()), from_dlpack(y.numpy()), STREAM),
    "compiled": lambda m, x, y: cute.compile(m.add, x, y, STREAM)(x, y, STREAM),
    "an executor": lambda m, x, y: cute.compile(m.add, x, y, STREAM).to(None)(x, y, STREAM),
    "dynamic": compiled_once_for_any_length,
    "sm_80": lambda m, x, y: cute.compile(m.add, x, y, STREAM, options="--gpu-arch sm_80")(
        x, y, STREAM
    ),
    "make_ptr": lambda m, x, y: m.add_pointers(pointer(x), pointer(y), len(x)),
    "tvm-ffi": through_tvm_ffi,
    "tvm-ffi pointers": pointers_through_tvm_ffi,
}


@pytest.mark.parametrize("way", WAYS)
def test_each_way_of_launching_runs_and_is_checked(ordinary, way):
    x, y = torch.arange(40.0), torch.zeros(40)
    WAYS[way](ordinary, x, y)
    assert torch.equal(y, x + 1)
    with pytest.raises(KernelFault) as caught:
        WAYS[way](ordinary, x, torch.zeros(39))
    fault = caught.value
    assert (fault.kind, fault.buffer, fault.element) == (Fault.OUT_OF_BOUNDS, "y", 39)
    assert fault.parties[0].line.text.endswith("# !") and fault.parties[0].threads == (39,)


def test_an_object_is_called_compiled_or_simulated(ordinary):
    def compiled(x):
        cute.compile(ordinary.Totals(2), x)(x)

    for call in (ordinary.Totals(2), compiled, lambda x: simulate(ordinary.Totals(2), x)):
        call(x := torch.ones(32, dtype=torch.int32))
        assert x.tolist() == list(range(2, 66, 2))


def test_a_const_wrapper_is_enforced_and_stays_shared(ordinary):
    x = torch.zeros(8)._lazy_clone()
    with pytest.raises(KernelFault, match="read-only"):
        ordinary.add(torch.zeros(8), from_dlpack(ConstDLPackWrapper(x)), STREAM)
    assert torch._C._is_cow_tensor(x) and not x.any()


def test_an_ordinary_function_that_launches_is_simulated(kernels):
    def twice(source, result):
        between = torch.empty_like(source)
        kernels("ordinary").add(source, between, STREAM)
        kernels("ordinary").add(between, result.view(-1), STREAM)
        return between

    x, y = torch.arange(6.0)._lazy_clone(), torch.empty(2, 3)
    run = simulate(twice, read_only(x), unwritten(y))
    assert torch.equal(run.result, x + 1) and torch.equal(y.view(-1), x + 2)
    assert [launch.kernel for launch in run.launches] == ["add_kernel"] * 2
    assert run.never_written == {"result": []} and torch._C._is_cow_tensor(x)


def test_a_new_tensor_may_be_promised_a_gpus_alignment(ordinary):
    cutlass.cuda.initialize_cuda_context()
    x = next(x for x in [torch.zeros(8) for _ in range(99)] if x.data_ptr() % 128)
    ordinary.add(*[from_dlpack(x, assumed_align=128)] * 2, STREAM)
    assert x.tolist() == [1] * 8


def test_printf_reaches_python(ordinary, capsys):
    ordinary.speak(from_dlpack(np.array([1.5, 2.5], np.float32)))
    lines = capsys.readouterr().out.splitlines()
    assert lines[0] == "launcher: 1.500000" and lines[-1] == "kernel: -3 2.500000"
    assert "2.500000" in "".join(lines[1:-1])


def test_shared_arrays_have_their_names_places_and_bounds(ordinary):
    x = torch.arange(32.0)
    run = simulate(ordinary.staged, x, 0)
    assert x.tolist() == [31 + 2 * (31 - lane) for lane in range(32)]
    for name, length in {"odd": 3, "even": 32, "sX": 32, "inner.counts": 32, "sY": 32}.items():
        writes = run.select(name, "write").accesses
        assert [(a.thread, a.element) for a in writes] == [(i, i) for i in range(length)]
    with pytest.raises(KernelFault) as caught:
        simulate(ordinary.staged, x, 1)
    fault = caught.value
    assert (fault.kind, fault.buffer, fault.element) == (Fault.OUT_OF_BOUNDS, "sX", 32)


def test_a_pointer_cast_to_another_space_keeps_its_shared_array(ordinary):
    x = torch.zeros(32, dtype=torch.int32)
    simulate(ordinary.cast, x)
    assert x.tolist() == [101 * (31 - lane) for lane in range(32)]


def test_an_asynchronous_copy_must_be_waited_for(ordinary):
    x, y = torch.arange(128.0), torch.empty(128)
    simulate(ordinary.reverse, x, y)
    assert torch.equal(y, x.flip(0))
    with pytest.raises(KernelFault) as caught:
        simulate(ordinary.reverse, x, y, False)
    assert (caught.value.kind, caught.value.buffer) == (Fault.NOT_WAITED_FOR, "sX")


@pytest.mark.parametrize("lazy", [torch.ones(8)._neg_view(), torch.ones(8).cfloat().conj().imag])
def test_a_lazily_negated_tensor_is_refused(ordinary, lazy):
    for call in (lambda *args: ordinary.add(*args, STREAM), lambda *a: simulate(ordinary.add, *a)):
        with pytest.raises((ValueError, BufferError), match="resolve_neg"):
            call(lazy, torch.zeros(8))


def test_the_cache_sees_a_changed_global_and_survives_damage(ordinary, monkeypatch, tmp_path):
    def added():
        simulate(ordinary.add, torch.zeros(1), y := torch.empty(1))
        cache._recent.clear()
        return y.item()

    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    monkeypatch.setattr(cache, "WORTH_A_FILE", 0)
    assert [added(), added()] == [1, 1]
    (stored,) = cache.folder().iterdir()
    stored.write_bytes(stored.read_bytes()[:100])
    assert added() == 1 and stored.stat().st_size > 100
    monkeypatch.setattr(ordinary, "STEP", 5.0)
    monkeypatch.setattr(cache, "MOST_ON_DISK", 1)
    assert added() == 5 and len(list(cache.folder().iterdir())) == 1


def test_the_ptx_is_still_kept_and_the_launcher_exported(ordinary, tmp_path):
    x = pointer(torch.zeros(4))
    options = f"{FFI} --keep-ptx --dump-dir {tmp_path}"
    compiled = cute.compile(ordinary.add_pointers, x, x, cutlass.Int32(0), options=options)
    assert "add.f32" in compiled.__ptx__
    compiled.export_to_c(str(tmp_path / "add.o"), "add")
    assert "llvm.func @_cudaLaunchKernelEx(!llvm.ptr" in str(compiled.ir_module)  # CUDA's own.


def test_a_file_works_as_people_save_it(kernels, tmp_path):
    path = tmp_path / "José's noyau.py"
    with open(kernels("ordinary").__file__, encoding="utf-8") as original:
        path.write_bytes(b"\xef\xbb\xbf" + original.read().replace("\n", "\r\n").encode())
    with pytest.raises(KernelFault) as caught:
        simulate(import_file(path).staged, torch.zeros(32), 1)
    assert caught.value.buffer == "sX" and "José's noyau.py, line" in str(caught.value)
    assert caught.value.parties[0].line.text.endswith("# !")


SCRIPT = """
import torch
from course_lib.teaching import setup
{first}
{second}
from cuda.bindings.driver import CUstream
from course_lib.examples.cute_maxima import block_a_row
from cutlass.cute.runtime import from_dlpack

x, maxima = torch.arange(16.0).view(2, 8), torch.empty(2)
block_a_row(from_dlpack(x), from_dlpack(maxima), CUstream(torch.cuda.current_stream().cuda_stream))
torch.cuda.synchronize()
print(maxima.tolist())
"""


@pytest.mark.slow
@pytest.mark.skipif(has_gpu(), reason="with a GPU, `setup()` leaves the DSL alone")
@pytest.mark.parametrize("steps", [("setup()", "import cutlass"), ("import cutlass", "setup()")])
def test_setup_may_come_before_or_after_the_import(steps):
    script = SCRIPT.format(first=steps[0], second=steps[1])
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert done.stdout == "[7.0, 15.0]\n", done.stderr


@pytest.mark.gpu
def test_one_process_uses_the_simulator_and_the_card_in_turn(kernels, card):
    add, x = kernels("ordinary").add, torch.arange(40.0)
    for _ in range(2):
        simulate(add, x, simulated := torch.zeros(40))
        real = torch.zeros(40, device="cuda")
        add(from_dlpack(x.cuda()), from_dlpack(real), STREAM)
        assert torch.equal(simulated, x + 1) and torch.equal(real.cpu(), x + 1)
    with pytest.raises(TypeError, match="CPU tensors"):
        simulate(add, x.cuda(), real)


@pytest.mark.gpu
@pytest.mark.parametrize("name", ["staged", "reverse"])
def test_the_driver_agrees_about_registers_and_occupancy(kernels, card, name):
    from cuda.bindings import driver

    from course_lib.teaching.simulator.binary import resident_blocks

    if torch.cuda.get_device_capability() != (9, 0):
        pytest.skip("the simulator's figures are an H100's")
    torch.zeros(1, device="cuda")  # The driver needs a context.
    second = 0 if name == "staged" else torch.zeros(128)
    (launch,) = simulate(getattr(kernels("ordinary"), name), torch.zeros(128), second).launches
    _, module = driver.cuModuleLoadData(launch.cubin)
    _, function = driver.cuModuleGetFunction(module, launch.entry.encode())
    ask = driver.CUfunction_attribute
    assert (
        driver.cuFuncGetAttribute(ask.CU_FUNC_ATTRIBUTE_NUM_REGS, function)[1] == launch.registers
    )
    assert (
        driver.cuFuncGetAttribute(ask.CU_FUNC_ATTRIBUTE_LOCAL_SIZE_BYTES, function)[1]
        == launch.spills
    )
    for shared in (0, 7000, 20_000, 48 * 1024):
        _, blocks = driver.cuOccupancyMaxActiveBlocksPerMultiprocessor(function, 32, shared)
        assert blocks == resident_blocks(32, launch.registers, shared)
