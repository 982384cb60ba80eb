"""Any dim, strides and alignment; 0-d and empty tensors; sizes past 16 and 32 bits."""

import itertools

import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st

from course_lib.teaching.hard_inputs import LAYOUTS, lay_out, make
from course_lib.topk import explain, topk


@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize("dtype", [torch.float32, torch.bfloat16], ids=str)
def test_no_neighbour_is_read(target, layout, dtype):
    shapes = [(5, 2, 2), (3, 37, 4)]
    if not target.simulated:
        shapes += [(70, 64, 8), (9, 256, 8), (4, 4099, 33), (4, 8192, 64), (3, 70001, 50)]
    if target.device == "cuda":
        shapes += [(280, 50257, 40), (1, 1 << 21, 100)]
    if target.name == "triton_cuda":  # each layout compiles anew
        shapes = shapes[1::2]
    for (rows, n, k), largest in zip(shapes, itertools.cycle([True, False])):
        for kind in ("at_the_end", "descending"):
            x = make(kind, rows, n, dtype, k=k, largest=largest, device=target.device)
            target.check(lay_out(layout, x, largest), k, -1, largest, note=kind)


def test_two_columns_of_a_wide_matrix(target):
    wide = torch.full((6, 1000), 1e9, device=target.device)
    wide[:, 3:5] = torch.tensor([-2.0, -1.0], device=target.device)
    values, indices = target.topk(wide[:, 3:5], 2)
    assert values.tolist() == [[-1.0, -2.0]] * 6
    assert indices.tolist() == [[1, 0]] * 6


def test_the_same_layout_at_every_alignment(target):
    """These calls differ only in their address, so they share one cached launcher."""
    for n in [16] if target.simulated else [64, 4096, 65536]:
        buffer = make("normal", 1, 2 * n + 8, torch.bfloat16, device=target.device)[0]
        for offset in range(8):
            target.check(buffer[offset : offset + 2 * n].view(2, n), 5)


def test_any_view_along_any_dim(target):
    small = target.device == "cpu"

    @settings(
        max_examples=15 if target.backend == "triton" else 40, deadline=None, derandomize=True
    )
    @given(st.lists(st.integers(1, 4), min_size=1, max_size=4), st.data())
    def law(shape, data):
        dim = data.draw(st.integers(-len(shape), len(shape) - 1))
        shape[dim] = data.draw(st.sampled_from([1, 9] if target.simulated else [1, 9, 700, 3000]))
        strides = [data.draw(st.sampled_from([0, 1, 2, 7, 3001])) for _ in shape]
        offset = data.draw(st.integers(0, 5))
        span = offset + 1 + sum((n - 1) * step for n, step in zip(shape, strides, strict=True))
        noise = make("few_values", 1, min(span, 10007), device=target.device)[0]
        x = noise.repeat(-(-span // len(noise))).as_strided(shape, strides, offset)
        k = data.draw(st.integers(0, min(shape[dim], 100 if small else 3000)))
        target.check(x, k, dim, data.draw(st.booleans()), data.draw(st.booleans()))

    law()


def test_leading_axes_keep_their_shape(target):
    x = make("few_values", 24, 20, device=target.device).view(2, 3, 4, 20)
    for view in (x, x[:, 1], x[:, :, 1], x[:, :2], x.transpose(0, 1), x[:1, :1].expand_as(x)):
        target.check(view, 3)


@pytest.mark.parametrize(
    "shape, k, dim",
    [
        ((), 1, 0), ((), 1, -1), ((), 0, 0), ((5,), 0, 0), ((3, 5), 0, 1), ((3, 5), 0, 0),
        ((3, 5), 5, 1), ((3, 5), 3, 0), ((0,), 0, 0), ((1, 0), 1, 0), ((1, 0), 0, 1),
        ((0, 5), 2, 1), ((2, 0, 5), 2, 0), ((1, 1, 1), 1, 1),
    ],
    ids=str,
)  # fmt: skip
def test_edge_shapes_are_as_in_torch(target, shape, k, dim):
    x = torch.randn(shape, generator=torch.Generator().manual_seed(0))
    answer, expected = target.topk(x.to(target.device), k, dim), torch.topk(x, k, dim)
    assert type(answer) is type(expected)
    assert {result.device.type for result in answer} == {target.device}
    torch.testing.assert_close(tuple(answer), tuple(expected), rtol=0, atol=0, check_device=False)


def test_results_are_new_memory(target):
    for x in (torch.ones((), device=target.device), torch.ones(1, device=target.device)):
        first, second = target.topk(x, 1), target.topk(x, 1)
        first.values.zero_()
        assert x.item() == second.values.item() == 1


def test_a_lazily_negated_view(target):
    x = torch.tensor([1 + 3j, 1 + 1j, 1 + 2j], device=target.device).conj().imag
    assert x.is_neg()
    values, indices = topk(x, 2, backend=target.backend_for(x.resolve_neg(), 2))
    assert (values.tolist(), indices.tolist()) == ([-1.0, -2.0], [1, 2])


def test_70000_rows_on_the_cpu():
    x = make("few_values", 70_000, 5)
    assert torch.equal(topk(x, 2).indices, x.argsort(descending=True, stable=True)[:, :2])


@pytest.mark.gpu
@pytest.mark.parametrize("backend", ["triton", None])
def test_winners_past_two_to_the_31(backend):
    total = (1 << 31) + (1 << 22)
    if torch.cuda.mem_get_info()[0] < 3 * total:
        pytest.skip("needs 6.5 GB of free GPU memory")
    x = torch.empty(total, dtype=torch.bfloat16, device="cuda")
    x.view(-1, 1 << 22).copy_(make("normal", 1, 1 << 22, torch.bfloat16, device="cuda"))
    x[[total - 2, total - 7]] = torch.tensor([90.0, 80.0], dtype=x.dtype, device="cuda")
    for n in (total, 1 << 22, 1 << 17, 4096, 256):
        values, indices = topk(x.view(-1, n), 2, backend=backend)
        assert (values[-1].tolist(), indices[-1].tolist()) == ([90, 80], [n - 2, n - 7]), n
    columns = x.view(-1, 1 << 22)[:, -8:]  # a small view whose offsets need 64 bits
    assert topk(columns, 1, 0, backend=backend).indices[0, -2] == len(columns) - 1
    del x, columns
    torch.cuda.empty_cache()


@pytest.mark.gpu
@pytest.mark.parametrize("dtype", [torch.float32, torch.bfloat16, torch.float16], ids=str)
def test_cute_is_the_default_in_every_regime(dtype):
    pytest.importorskip("cutlass")
    if torch.cuda.get_device_capability() < (8, 0):
        pytest.skip("the CuTe DSL needs sm_80")
    for rows, n, k in [(64, 256, 8), (99, 4096, 64), (4, 50257, 50), (4, 65536, 2048)]:
        choice = explain(torch.empty(rows, n, dtype=dtype, device="cuda"), k)
        assert choice.backend == "cute", choice
