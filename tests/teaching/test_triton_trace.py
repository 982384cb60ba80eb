"""`trace` stops each kind of bad access before it happens, says where it is, and counts bytes."""

import contextlib
import inspect

import pytest
import torch

triton = pytest.importorskip("triton")
tl = pytest.importorskip("triton.language")

from course_lib.interop import ConstTensorWrapper, any_cow, const_address  # noqa: E402
from course_lib.teaching.drawing.kernel_traffic import draw_accesses, draw_programs  # noqa: E402
from course_lib.teaching.simulator.faults import Fault  # noqa: E402
from course_lib.teaching.triton_checks import KernelFault, compile_launch, trace  # noqa: E402
from course_lib.topk import topk  # noqa: E402


@triton.jit
def move(x, out, source, target, BLOCK: tl.constexpr):
    """Program p moves x[source[p, i]] to out[target[p, i]]; a target of -1 masks it."""
    i = tl.program_id(0) * BLOCK + tl.arange(0, BLOCK)
    take, put = tl.load(source + i), tl.load(target + i)
    values = tl.load(x + take, mask=put != -1)
    tl.store(out + put, values, mask=put != -1)


LOAD_LINE = inspect.getsourcelines(move.fn)[1] + 5
STORE_LINE = LOAD_LINE + 1


def launch(x, out, source, target):
    source, target = torch.tensor(source), torch.tensor(target)
    move[(len(source),)](x, out, source, target, BLOCK=source.shape[1])


def fault_of(x, out, source, target):
    with pytest.raises(KernelFault) as caught, trace():
        launch(x, out() if callable(out) else out, source, target)
    return caught.value


@pytest.mark.parametrize("offset", [-1, 1, 7, 8, 2**31, -(2**40), 2**60 + 1])
def test_a_load_of_anything_but_an_element_names_its_block_line_and_element(offset):
    x = torch.rand(20)[4:12:2]
    fault = fault_of(x, torch.zeros(4), [[0, 2], [4, offset]], [[0, 1], [2, 3]])
    assert (fault.kind, fault.buffer, fault.element) == (Fault.OUT_OF_BOUNDS, "x", offset)
    assert (fault.parties[0].block, fault.parties[0].line.number) == (1, LOAD_LINE)


def test_a_store_that_strays_into_another_argument_is_stopped_before_it_lands():
    both = torch.arange(8.0)
    fault = fault_of(both[4:], both[:4], [[1, 2]], [[3, 4]])
    assert (fault.buffer, fault.element, fault.parties[0].line.number) == ("out", 4, STORE_LINE)
    assert both.tolist() == list(range(8))


def test_a_masked_pointer_may_point_anywhere():
    x, out = torch.rand(2), torch.zeros(2)
    with trace():
        launch(x, out, [[1, 2**40]], [[0, -1]])
    assert out.tolist() == [x[1], 0]


@triton.jit
def clear(x: tl.const):
    tl.store(x, 0.0)


def test_a_store_through_a_wrapper_or_a_const_parameter_is_refused():
    x = torch.ones(2)
    assert fault_of(x, ConstTensorWrapper(x), [[0]], [[0]]).kind == Fault.READ_ONLY
    with pytest.raises(triton.CompilationError, match="constant pointer"), trace():
        clear[(1,)](x)
    assert x.tolist() == [1, 1]


@pytest.mark.parametrize(
    ("source", "target"),
    [
        ([[0], [1]], [[3], [3]]),
        ([[0], [3]], [[3], [2]]),
        ([[0], [1]], [[3], [0]]),
        ([[0, 1]], [[3, 3]]),
    ],
    ids=["two stores", "store then load", "load then store", "within a tile"],
)
def test_a_result_that_depends_on_the_order_of_programs_is_refused(source, target):
    x = torch.arange(4.0)
    assert fault_of(x, x, source, target).kind == Fault.RACE


def test_equal_stores_own_data_and_later_launches_are_no_race():
    x = torch.arange(4.0)
    with trace():
        launch(x, x, [[0, 0], [0, 0]], [[3, 3], [3, 3]])
        launch(x, x, [[3, 2], [0, 1]], [[2, 3], [1, 0]])
    assert x.tolist() == [1, 0, 0, 2]


@triton.jit
def count(x, bins):
    tl.atomic_add(bins + tl.load(x + tl.program_id(0)), 1)


def test_atomics_are_no_race_but_need_initialised_memory_and_bounds():
    x = torch.tensor([1, 0, 1])
    with trace():
        bins = torch.empty(2, dtype=torch.int32).zero_()
        count[(3,)](x, bins)
        assert bins.tolist() == [1, 2]
        with pytest.raises(KernelFault, match="nothing has been written"):
            count[(3,)](x, torch.empty(2, dtype=torch.int32))
        with pytest.raises(KernelFault, match=r"bins\[1\].* is outside"):
            count[(3,)](x, bins[:1])


@triton.jit
def first_long(x, out):
    tl.store(out, tl.load(x.to(tl.pointer_type(tl.int64))))


def test_a_wider_access_must_be_aligned_and_inside_as_a_whole():
    x, out = torch.zeros(4, dtype=torch.int32), torch.zeros(1, dtype=torch.int64)
    with trace():
        first_long[(1,)](x, out)
        with pytest.raises(KernelFault, match="past a multiple of 8"):
            first_long[(1,)](x[1:], out)
        with pytest.raises(KernelFault, match="is outside"):
            first_long[(1,)](x[:1], out)


@triton.jit
def sum_rows(x, out, n, TIMES: tl.constexpr, BLOCK: tl.constexpr):
    total = tl.zeros((BLOCK,), tl.float32)
    for start in range(0, TIMES * n, BLOCK):
        j = start % n + tl.arange(0, BLOCK)
        total += tl.load(x + tl.program_id(0) * n + j)
    tl.store(out + tl.program_id(0), tl.sum(total))


@pytest.mark.parametrize(("block", "warps", "times"), [(1, 4, 1), (8, 2, 3), (512, 1, 2)])
def test_a_pass_is_a_pass_however_many_threads_repeat_it(block, warps, times):
    x = torch.rand(2, 2 * block)
    with trace(x) as traced:
        sum_rows[(2,)](x, torch.empty(2), 2 * block, times, block, num_warps=warps)
    assert (traced.passes, traced.bytes_stored) == (times, 8)
    assert sum(load.nbytes for load in traced.of_kind("load")) == traced.bytes_loaded


@triton.jit
def spread(x, out, n):
    i = tl.arange(0, 8)
    tl.store(out, tl.max(tl.load(x + i, i < n, -9.0)) - tl.min(tl.load(x + i, i < n, 9.0)))


def test_two_loads_on_one_line_are_two_passes():
    with trace(x := torch.rand(7)) as traced:
        spread[(1,)](x, torch.empty(1), 7)
    assert traced.passes == 2


@triton.jit
def negate(tile, BY: tl.constexpr):
    return -tile * BY


@triton.jit
def negate_in_place(x, rows, columns):
    i = tl.program_id(0) * 2 + tl.arange(0, 2)[:, None]
    j = tl.program_id(1) * 4 + tl.arange(0, 4)[None, :]
    inside = (i < rows) & (j < columns)
    tile = tl.load(x + i * columns + j, mask=inside, other=0)
    tl.store(x + i * columns + j, negate(tile, 2), mask=inside)


def test_tiles_are_seen_as_they_were_at_the_launch_and_looking_changes_nothing():
    x = torch.arange(18, dtype=torch.int32).view(3, 6)
    with trace() as traced:
        negate_in_place[(2, 2)](x, 3, 6)
    after = x.clone()
    programs = [(0, 0), (0, 1), (1, 0), (1, 1)]
    assert [(a.program, a.kind) for a in traced.accesses] == [
        (program, kind) for program in programs for kind in ("load", "store")
    ]
    last = traced.accesses[-1]
    assert last.offsets.tolist() == [[16, 17, 18, 19], [22, 23, 24, 25]]
    assert last.mask.tolist() == [[True, True, False, False], [False] * 4]
    before, settings, result = traced.calls("negate")[0]
    assert before.tolist() == [[0, 1, 2, 3], [6, 7, 8, 9]]
    assert settings == (2,) and (result == -2 * before).all()
    assert (traced.elements_given["negate"], traced.elements_given["other"]) == (32, 0)
    assert torch.equal(x, after) and after[2, 5] == -34


def test_the_accesses_that_led_to_a_fault_can_be_drawn():
    with pytest.raises(KernelFault), trace() as traced:
        launch(torch.rand(3), torch.zeros(4), [[0, 1], [2, 3]], [[0, 1], [2, 3]])
    assert "! is stray" in repr(draw_accesses(traced, "x"))


def test_a_traced_launch_compiles_to_a_binary():
    with trace() as traced:
        launch(torch.rand(1), torch.zeros(1), [[0]], [[0]])
    compiled = compile_launch(traced.launches[0])
    assert "sm_90a" in compiled.asm["ptx"] and compiled.asm["cubin"].startswith(b"\x7fELF")


def test_bytes_sectors_and_passes_count_only_what_is_not_masked():
    x, out = torch.rand(16), torch.zeros(4)
    with trace(x) as traced:
        launch(x, out, [[0, 8], [8, 9]], [[0, 1], [2, -1]])
    loads = [access for access in traced.accesses if access.argument.name == "x"]
    assert [(access.nbytes, access.sectors) for access in loads] == [(8, 2), (4, 1)]
    assert (traced.passes, traced.bytes_stored, traced.bytes_loaded) == (3 / 16, 12, 12 + 64)
    assert "is masked" in repr(draw_accesses(traced, "x"))
    assert "stores" in repr(draw_programs(traced, "out"))


@pytest.mark.parametrize(
    ("action", "copied"),
    [
        (lambda x: (x.T, x[1:], x.contiguous(), torch.empty_like(x), const_address(x)), 0),
        (lambda x: x.T.contiguous(), 96),
        (lambda x: x[:2].clone(), 48),
        (lambda x: x.amax(1), 96),
        (lambda x: torch.zeros(4, 6).copy_(x), 96),
        (lambda x: x.gather(1, torch.zeros(4, 1, dtype=torch.int64)), 16),
        (lambda x: x[3:].data_ptr(), 96),
    ],
)
def test_what_torch_copies_from_an_input_is_counted(action, copied):
    x = torch._lazy_clone(torch.rand(4, 6))
    with trace(x) as traced:
        action(x)
    assert traced.bytes_copied == copied


def test_an_operator_made_of_kernels_is_not_also_counted_as_a_copy():
    x = torch.rand(1, 64)
    with trace(x) as traced:
        topk(x, 1, backend="triton")
    assert traced.bytes_copied == 0 and traced.launches


def test_an_autotuned_kernel_runs_with_no_gpu_and_its_input_stays_shared():
    tuned = triton.autotune([triton.Config({"BLOCK": b}) for b in (2, 1)], key=[])(move)
    x, out, order = torch._lazy_clone(torch.rand(2)), torch.zeros(2), torch.arange(2)
    with trace():
        tuned[lambda meta: (2 // meta["BLOCK"],)](ConstTensorWrapper(x), out, order, 1 - order)
    assert torch.equal(out, x.flip(0)) and any_cow(x)


def test_triton_is_left_as_it_was_found_even_after_a_fault():
    def state():
        hook = triton.knobs.runtime.add_stages_inspection_hook
        return triton.runtime.driver._active, hook, triton.knobs.cache.manager_class

    before = state()
    fault_of(torch.rand(1), torch.rand(1), [[1]], [[0]])
    assert state() == before


def test_trace_needs_no_setup_and_leaves_no_driver_behind(monkeypatch):
    monkeypatch.setattr(triton.runtime.driver, "_active", None)
    with trace():
        launch(x := torch.rand(1), out := torch.zeros(1), [[0]], [[0]])
    assert out == x and triton.runtime.driver._active is None


@pytest.mark.gpu
def test_one_kernel_runs_on_the_gpu_before_and_after_it_is_traced():
    x = torch.rand(2, 8)
    for device in ("cuda", "cpu", "cuda"):
        out = torch.zeros(2, device=device)
        with trace() if device == "cpu" else contextlib.nullcontext():
            sum_rows[(2,)](x.to(device), out, 8, 1, 4)
        torch.testing.assert_close(out.cpu(), x.sum(1))
