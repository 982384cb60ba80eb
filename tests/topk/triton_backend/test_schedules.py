"""What the Triton backend decides from shapes alone: memory, variants, and that it all compiles."""

import re
import runpy
from pathlib import Path
from random import Random
from types import SimpleNamespace

import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st

pytest.importorskip("triton")

from course_lib.interop import TensorInfoList
from course_lib.interop.triton_lists import pack_infos
from course_lib.teaching import hard_inputs
from course_lib.teaching.judge import fault
from course_lib.teaching.triton_checks import simulated_gpu
from course_lib.topk import dispatch, ranges, triton_backend
from course_lib.topk.arguments import DTYPES
from course_lib.topk.triton_backend import compiling, ragged
from course_lib.topk.triton_backend.pipeline import schedule_topk

sizes = st.floats(0, 1).map(lambda share: lambda most: max(1, round(most**share)))


@settings(max_examples=400, deadline=None, derandomize=True, database=None)
@given(sizes, sizes, sizes, st.sampled_from(DTYPES), st.booleans(), st.sampled_from([0, 1]))
def test_scratch_is_at_most_a_tenth_of_the_input_plus_a_few_outputs(m, n, k, dtype, sorted, dim):
    x = torch.empty(m(4096), n(2**32), dtype=dtype, device="meta").movedim(1, dim).contiguous()
    schedule, out = schedule_topk(x, k(x.shape[dim]), dim, True, sorted)
    output = out.elements.nbytes(schedule.sizes) + out.indices.nbytes(schedule.sizes)
    scratch = sum(buffer.nbytes(schedule.sizes) for buffer in schedule.buffers) - output
    assert scratch <= x.nbytes / 10 + 6 * output


@settings(max_examples=300, deadline=None, derandomize=True, database=None)
@given(sizes, sizes, sizes, st.sampled_from(DTYPES), st.booleans(), st.sampled_from([0, 1]))
def test_a_plan_launches_for_a_call_in_its_range_what_that_calls_own_would(
    m, n, k, dtype, sorted, dim
):
    def call(rows, n, k):
        x = torch.empty(rows, n, dtype=dtype, device="meta").movedim(1, dim).contiguous()
        numbers = ranges.sizes_of(x.shape, x.stride(), k, dim)
        top = ranges.rounded(numbers, ranges.row_counts_for(x.device))[0]
        return x, k, (top, ranges.kind_of_rows(numbers[1:], dtype.itemsize))

    def starter(_, launch, place_of, device):
        pick = compiling.picker(launch.arguments, place_of)
        return lambda programs, numbers, _: started.append((launch.name, programs, pick(numbers)))

    def launches_of(plan):
        started.clear()
        plan(-1, -2, -3, ranges.sizes_of(x.shape, x.stride(), k, dim))
        return list(started)

    shape, started, random = (m(4096), n(2**24)), [], Random(0)
    shape += (k(shape[1]),)
    x, k, its_range = call(*shape)
    near = ([size - random.randint(0, size // 40) for size in shape] for _ in range(50))
    others = (call(rows, n, k) for rows, n, k in near if k <= n)
    other, its_k, _ = next((one for one in others if one[2] == its_range), (x, k, None))
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(compiling, "compile_all", lambda schedule: schedule.launches)
        patch.setattr(compiling, "starter", starter)
        own = triton_backend.prepare(x, k, dim, True, sorted)
        borrowed = triton_backend.prepare(other, its_k, dim, True, sorted)
    assert launches_of(borrowed) == launches_of(own)
    schedule, _ = schedule_topk(x, k, dim, True, sorted)
    programs = [launch.grid.programs(schedule.sizes) for launch in schedule.launches]
    assert [count for _, count, _ in started] == programs


def variants(rows, n, k, sorted=True, dim=1):
    """Each kernel with its compile-time arguments."""
    x = torch.empty((rows, n) if dim else (n, rows), device="meta")
    schedule, _ = schedule_topk(x, k, dim, True, sorted)
    found = set()
    for kernel, _, arguments, warps in schedule.launches:
        named = dict(zip(kernel.arg_names, arguments, strict=True))
        constants = [value for name, value in named.items() if name.isupper()]
        absent = [name for name, value in named.items() if value is None]
        found.add((kernel, warps, named["view"].GROUP.value, *constants, *absent))
    return found


@pytest.mark.parametrize("n, k", [(100, 5), (4096, 64), (50_000, 50), (400_000, 280_000)])
def test_one_row_needs_the_same_variants_as_256(n, k):
    assert all(variants(rows, n, k) == variants(1, n, k) for rows in (2, 17, 255, 256))


@pytest.mark.parametrize("dim", [0, 1])
def test_all_sizes_together_need_few_variants(dim):
    lengths = sorted({round(1.3**power) for power in range(75)})
    shapes = [(m, n, k) for m in (2, 1000) for n in lengths for k in lengths[::2] if k <= n]
    found = [variants(*shape, flag, dim) for shape in shapes for flag in (True, False)]
    assert len(set().union(*found)) < 200


def test_the_sanitizer_is_shown_every_kernel():
    cases = runpy.run_path(str(Path(__file__).with_name("every_triton_kernel.py")))["CASES"]
    run = {"ragged"}
    for rows, n, k, dtype, dim, flag in cases:
        x = torch.empty(rows, n, dtype=dtype, device="meta").movedim(1, dim).contiguous()
        run |= {launch.name for launch in schedule_topk(x, k, dim, flag, flag)[0].launches}
    sources = "".join(path.read_text() for path in Path(triton_backend.__path__[0]).glob("*.py"))
    assert run == set(re.findall(r"def (\w+)_kernel", sources))


def test_a_cpu_tensor_is_refused_outside_the_simulator(monkeypatch):
    monkeypatch.setattr("triton.runtime.driver._active", None)
    assert "setup()" in triton_backend.refusal(torch.zeros(4), 1, 0)


def test_a_kernel_that_fills_the_shared_memory_is_left_to_tritons_launcher(monkeypatch):
    t4 = SimpleNamespace(shared_memory_per_block_optin=65536)
    monkeypatch.setattr(torch.cuda, "get_device_properties", lambda gpu: t4)
    monkeypatch.setattr(compiling, "KNOWN_VERSIONS", True)
    kernels = [SimpleNamespace(metadata=SimpleNamespace(shared=size)) for size in (65532, 65536)]
    assert [compiling.torch_can_start(kernel, 0) for kernel in kernels] == [True, False]


T4_CALLS = [
    (torch.bfloat16, 65536, 2049, True), (torch.float64, 50001, 9, True),
    (torch.int64, 20000, 5000, False), (torch.int32, 999, 999, False),
    (torch.int32, 999, 99, False), (torch.int16, 2**18, 2**18, True),
    (torch.uint8, 16384, 4000, True), (torch.int32, 2**17, 2**17, True),
]  # fmt: skip


@pytest.mark.slow
def test_every_kernel_compiles_for_a_t4_and_takes_the_numbers_that_a_replay_passes():
    built = set()

    def build(kernel, arguments, warps):
        with simulated_gpu(75, binaries=True):
            compiled = kernel.warmup(*arguments, grid=(1,), num_warps=warps)
        assert compiled.metadata.shared <= 64 * 1024, compiled.name
        # A word of 8-bit or 16-bit padding in which only the first element is the lowest integer
        assert not re.search(r"mov.u32 %r[0-9]+, 0xf{12}(ff80|8000);", compiled.asm["ptx"])
        built.add(compiled.name)
        return compiled

    for dtype, n, k, flag in T4_CALLS:
        x = torch.empty(n, 2, dtype=dtype).T if k == 5000 else torch.empty(2, n, dtype=dtype)
        schedule, out = schedule_topk(x, k, 1, flag, flag)
        for launch in schedule.launches:
            arguments = schedule.arguments_of(launch, lambda buffer: buffer)
            compiled = build(launch.kernel, arguments, launch.warps)
            declared = compiled.asm["ptx"].split(".entry")[1].split(")")[0]
            letters = [letter for letter, _ in compiling.parameters(compiled, arguments)]
            passed = ["32" if letter == "i" else "64" for letter in letters]
            assert passed == re.findall(r"[.]param [.][ub]([0-9]+)", declared), compiled.name
    infos = pack_infos(TensorInfoList([x[0]], ragged.PER_LAUNCH), interpreted=False)
    build(ragged.ragged_kernel, (infos, 32, out._replace(step=1), True, ragged.TILE, 32, 512), 16)
    names = "maxima select network histogram compact runs merge copy report keys gather pack ragged"
    assert built == {f"{name}_kernel" for name in [*names.split(), "stream"]}


@pytest.mark.gpu
@pytest.mark.parametrize("n, k", [(64, 8), (32768, 20), (32768, 9000)])
@pytest.mark.parametrize("known", [True, False])
def test_one_prepared_call_serves_aligned_and_unaligned_tensors(monkeypatch, known, n, k):
    monkeypatch.setattr(compiling, "KNOWN_VERSIONS", known and compiling.KNOWN_VERSIONS)
    storage = hard_inputs.make("few_values", 1, 3 * n + 4, device="cuda")[0]
    views = [storage[offset : offset + 3 * n].view(3, n) for offset in (0, 1, 4, 3)]
    call = dispatch.prepare(views[0], k, 1, True, True, "triton")
    for x in views * 2:
        assert fault(x, call(x), k, 1, True, True) is None
