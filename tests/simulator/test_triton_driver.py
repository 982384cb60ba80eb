"""Ordinary Triton code runs unchanged on CPU tensors, and gives the compiler's answers."""

import inspect
import os
import subprocess
import sys

import pytest
import torch

triton = pytest.importorskip("triton")
tl = pytest.importorskip("triton.language")

from triton.tools.tensor_descriptor import TensorDescriptor  # noqa: E402

from course_lib.interop import ConstTensorWrapper, any_cow  # noqa: E402
from course_lib.teaching.errors import CourseError  # noqa: E402
from course_lib.teaching.simulator import (  # noqa: E402
    Fault,
    KernelFault,
    read_only,
    simulate,
    unwritten,
)
from course_lib.teaching.triton_checks import simulated_gpu  # noqa: E402


@pytest.fixture(autouse=True, params=[80, 90], ids="sm_{}".format)
def capability(request):
    with simulated_gpu(request.param):
        yield request.param


once = pytest.mark.parametrize("capability", [90], indirect=True)


def line_of(kernel, text):
    lines, first = inspect.getsourcelines(kernel.fn)
    return first + next(i for i, line in enumerate(lines) if text in line)


def bf16(*values):
    return torch.tensor(values, dtype=torch.bfloat16)


@triton.jit
def add(x, y, out, n, BLOCK: tl.constexpr):
    i = tl.program_id(0) * BLOCK + tl.arange(0, BLOCK)
    tl.store(out + i, tl.load(x + i, mask=i < n) + tl.load(y + i, mask=i < n), mask=i < n)


@triton.jit
def sum_and_signs(x, total, negative):
    values = tl.load(x + tl.arange(0, 4))
    tl.store(total, tl.sum(values))
    tl.store(negative + tl.arange(0, 4), values < 0)


def test_bfloat16_values_add_sum_and_compare_as_numbers():
    out, total, negative = bf16(0, 0, 0, 0), bf16(0), torch.zeros(4, dtype=torch.bool)
    add[(1,)](bf16(1, 2, -3, 4), bf16(10, 20, 30, 40), out, 4, BLOCK=4)
    sum_and_signs[(1,)](bf16(1, -2, 2, 4), total, negative)
    assert out.tolist() == [11, 22, 27, 44] and total.item() == 5
    assert negative.tolist() == [False, True, False, False]


@triton.jit
def best_with_nan_on_top(x, out):
    values = tl.load(x + tl.arange(0, 4))
    tl.store(out, tl.argmax(tl.where(values != values, float("inf"), values.to(tl.float32)), 0))


def test_a_bfloat16_nan_is_found_by_comparing_it_with_itself():
    out = torch.zeros(1, dtype=torch.int32)
    best_with_nan_on_top[(1,)](bf16(3, -1, -torch.nan, 2), out)
    assert out.item() == 2


@triton.jit
def square(x, out, N: tl.constexpr):
    i = tl.arange(0, N)[:, None] * N + tl.arange(0, N)[None, :]
    tile = tl.load(x + i)
    tl.store(out + i, tl.dot(tile, tile))


@pytest.mark.parametrize("n", [16, 64])
def test_a_bfloat16_product_is_a_product(n):
    whole = torch.randint(-3, 4, (n, n), generator=torch.Generator().manual_seed(0)).float()
    for x in (2 * torch.eye(n), whole):
        out = torch.zeros(n, n)
        square[(1,)](x.bfloat16(), out, n)
        assert torch.equal(out, x @ x)


@triton.jit
def fill(out, BLOCK: tl.constexpr):
    tl.store(out + tl.program_id(0) * BLOCK + tl.arange(0, BLOCK), 1.0)


def test_a_store_with_no_mask_is_stopped_at_its_line_and_corrupts_nothing():
    memory = torch.zeros(64)
    with pytest.raises(KernelFault) as caught:
        fill[(3,)](memory[:10], BLOCK=4)
    fault, (party,) = caught.value, caught.value.parties
    assert (fault.kind, fault.buffer, fault.element) == (Fault.OUT_OF_BOUNDS, "out", 10)
    assert (party.block, party.line.file) == (2, __file__)
    assert party.line.number == line_of(fill, "tl.store")
    assert not memory[10:].any()


@once
def test_a_load_between_a_views_elements_is_harmless_and_a_store_is_not():
    x, out = torch.arange(8.0), torch.zeros(4)
    add[(1,)](x[::2], x[::2], out, 4, BLOCK=4)
    assert out.tolist() == [0, 2, 4, 6]
    with pytest.raises(KernelFault, match="in a gap"):
        add[(1,)](out, out, x[::2], 4, BLOCK=4)


@triton.jit
def keep_between(x, out, BRANCH: tl.constexpr):
    i = tl.arange(0, 4)
    values = tl.load(x + i)
    if BRANCH:
        if values > 0:
            tl.store(out + i, values)
    else:
        tl.store(out + i, values, mask=(values > 0) and (values < 3))


@once
@pytest.mark.filterwarnings("ignore:.*Logical operators")
def test_if_on_a_tile_is_refused_and_and_is_what_the_compiler_makes_of_it():
    x, out = torch.tensor([1.0, -1, 5, 2]), torch.zeros(4)
    with pytest.raises(triton.CompilationError, match="more than one value"):
        keep_between[(1,)](x, out, True)
    keep_between[(1,)](x, out, False)
    assert out.tolist() == [1, 0, 0, 2]


@triton.jit
def show(x):
    tl.device_print("x", tl.load(x + 2 * tl.program_id(0) + tl.arange(0, 2)))


@once
def test_a_print_gives_each_element_once(capsys):
    show[(2,)](torch.tensor([5, -6, 7, 8], dtype=torch.int32))
    places = [f"pid ({p}, 0, 0) idx ({i}) x: " for p in range(2) for i in range(2)]
    expected = [place + str(value) for place, value in zip(places, (5, -6, 7, 8), strict=True)]
    assert capsys.readouterr().out.splitlines() == expected


@triton.jit(debug=True)
def insist(n):
    tl.device_assert(n < 5, "n is too great")


@once
def test_a_failed_device_assert_is_a_fault():
    insist[(1,)](4)
    with pytest.raises(KernelFault, match="n is too great"):
        insist[(1,)](5)


@triton.jit
def count_up(x, BLOCK: tl.constexpr):
    tl.static_assert(BLOCK > 1)
    i = tl.program_id(0) * BLOCK + tl.arange(0, BLOCK)
    tl.store(x + i, tl.load(x + i) + 1)


@once
def test_autotuning_takes_the_first_configuration_that_fits_and_runs_it_once():
    tuned = triton.autotune([triton.Config({"BLOCK": b}) for b in (1, 4, 2)], key=[])(count_up)
    for dtype in (torch.float32, torch.int32):
        x = torch.zeros(8, dtype=dtype)
        tuned[lambda meta: (8 // meta["BLOCK"],)](x)
        assert x.tolist() == [1] * 8 and tuned.best_config.kwargs == {"BLOCK": 4}
    with pytest.raises(CourseError, match="Timing needs a GPU"):
        triton.testing.do_bench(lambda: None)


@triton.jit
def double_by_descriptors(x, out, rows, columns):
    if not isinstance(x, tl.tensor_descriptor):
        x = tl.make_tensor_descriptor(x, [rows, columns], [columns, 1], [16, 32])
        out = tl.make_tensor_descriptor(out, [rows, columns], [columns, 1], [16, 32])
    corner = [tl.program_id(0) * 16, tl.program_id(1) * 32]
    out.store(corner, x.load(corner) * 2)


@pytest.mark.parametrize("made_on", ["host", "device"])
def test_tensor_descriptors_copy_whole_boxes_and_clip_at_the_edges(made_on):
    x = torch.arange(20 * 40.0).view(20, 40).bfloat16()
    arguments = x, (out := torch.zeros_like(x))
    if made_on == "host":
        arguments = [TensorDescriptor.from_tensor(tensor, [16, 32]) for tensor in arguments]
    triton.set_allocator(lambda size, *_: torch.empty(size, dtype=torch.int8))
    double_by_descriptors[(2, 2)](*arguments, 20, 40)
    assert torch.equal(out, 2 * x)


@triton.jit
def first_of_each(table, out):
    pointer = tl.load(table + tl.program_id(0)).to(tl.pointer_type(tl.float32))
    tl.store(out + tl.program_id(0), tl.load(pointer))


@once
def test_a_table_of_addresses_reaches_tensors_that_are_not_arguments():
    tensors, out = [torch.full((3,), 7.0), torch.arange(5.0)[2:]], torch.zeros(2)
    first_of_each[(2,)](torch.tensor([tensor.data_ptr() for tensor in tensors]), out)
    assert out.tolist() == [7, 2]


@triton.jit
def keep_scalars(out, a: tl.float16, b: tl.bfloat16, c: tl.float64, d, e, f: tl.int8, g):
    for i in tl.static_range(7):
        tl.store(out + i, (a, b, c, d, e, f, g)[i].to(tl.float64))


@once
def test_each_type_of_scalar_arrives():
    values, out = [1.5, -2.5, 0.1, 2**40, True, -3, 1e39], torch.zeros(7, dtype=torch.float64)
    keep_scalars[(1,)](out, *values)
    assert out.tolist() == [*values[:-1], torch.inf]


@once
def test_a_launch_ends_copy_on_write_as_on_a_gpu_unless_it_is_wrapped():
    bare, wrapped = (torch._lazy_clone(torch.ones(4)) for _ in range(2))
    add[(1,)](bare, ConstTensorWrapper(wrapped), torch.zeros(4), 4, BLOCK=4)
    assert (any_cow(bare), any_cow(wrapped)) == (False, True)


@once
def test_an_empty_grid_does_nothing():
    fill[(0,)](torch.zeros(0), BLOCK=4)


@once
def test_a_kernel_compiled_without_a_binary_is_never_taken_for_one_with():
    x = torch.zeros(512)
    assert add[(1,)](x, x, x, 512, BLOCK=512).asm["cubin"] == b""
    with simulated_gpu(binaries=True):
        compiled = add[(1,)](x, x, x, 512, BLOCK=512)
    assert compiled.asm["cubin"].startswith(b"\x7fELF") and 8 <= compiled.n_regs <= 32


@once
def test_simulate_counts_a_triton_launcher_and_keeps_its_marks():
    def launcher(x, out, n):
        add[(2,)](x, x, out, n, BLOCK=128)

    x, out = torch.rand(256), torch.empty(256)
    run = simulate(launcher, read_only(x), unwritten(out), 250)
    assert torch.equal(out[:250], 2 * x[:250]) and run.never_written["out"] == [*range(250, 256)]
    assert run.select("out").sectors == 32 and 8 <= run.registers <= 32
    for marks, kind in [
        ((x, read_only(out)), Fault.READ_ONLY),
        ((unwritten(x), out), Fault.UNINITIALISED),
    ]:
        with pytest.raises(KernelFault) as caught:
            simulate(launcher, *marks, 250)
        assert caught.value.kind == kind


PROGRAM = """
{first}
from course_lib.teaching import setup
setup()
import torch, triton, triton.language as tl

@triton.jit
def twice(x):
    tl.store(x, 2 * tl.load(x))

twice[(1,)](x := torch.ones(1))
print(x.item())
"""


@once
@pytest.mark.slow
@pytest.mark.parametrize(
    ("first", "interpret", "said"),
    [("", "1", "2.0"), ("import triton", "0", "2.0"), ("import triton", "1", "restart")],
)
def test_setup_works_before_or_after_triton_is_imported_or_says_to_restart(
    tmp_path, first, interpret, said
):
    (folder := tmp_path / "José Núñez").mkdir()
    (script := folder / "lesson.py").write_text(PROGRAM.format(first=first))
    hidden = {"TRITON_INTERPRET": interpret, "CUDA_VISIBLE_DEVICES": "", "CC": "/no/compiler"}
    run = subprocess.run(
        [sys.executable, script], env=os.environ | hidden, capture_output=True, text=True
    )
    assert said in run.stdout + run.stderr[-200:], run.stderr
