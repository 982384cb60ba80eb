"""The capstone's kernels behind their front door. The catalog's tests try them on bare rows."""

import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st

from course_lib.examples import gpt2
from course_lib.examples.capstone.sizes import fits_triton, sizes_for
from course_lib.lessons.l19_capstone import drop_in as capstone
from course_lib.lessons.l19_capstone.cases import hard_cases
from course_lib.teaching import hard_inputs, machine
from course_lib.teaching.judge import fault

DEVICE = "cuda" if machine.has_gpu() else "cpu"


@pytest.fixture(params=["triton", "cutlass"])
def mine(request):
    pytest.importorskip(request.param)
    if request.param == "triton":
        from course_lib.examples.capstone.in_triton import triton_topk

        return capstone.from_triton(triton_topk)
    from course_lib.examples.capstone.in_cute import cute_topk

    return capstone.from_cute(cute_topk)


def test_any_dim_and_strides_reach_the_kernel(mine):
    x = hard_inputs.make("few_values", 6, 20, device=DEVICE).view(2, 3, 20)
    for view, dim in [(x, 2), (x[..., :2], 1), (x[0, 0, ::2], 0), (x[0, :1].expand(2, 20), -1)]:
        assert fault(view, mine(view, 2, dim), 2, dim) is None
    assert mine.handed_over == 0


def test_the_library_serves_what_a_kernel_cannot(mine):
    x = torch.randn(2, 5000, device=DEVICE)
    for input, k in [(x, 0), (x[:0], 2), (x.double(), 2), (x, 4097)]:
        assert fault(input, mine(input, k), k) is None
    assert mine(x[0, 0], 1).indices.item() == 0
    assert mine(x.requires_grad_(), 2).values.requires_grad
    assert mine.handed_over == 6
    with pytest.raises(RuntimeError, match="out of range"):
        mine(x, 5001)


@pytest.mark.slow
def test_ties_among_gpt2s_logits_go_to_the_lowest_token(mine):
    x = gpt2.logits()[3:].bfloat16().to(DEVICE)
    assert fault(x, mine(x, 50), 50) is None


@pytest.mark.gpu
@pytest.mark.parametrize(("n", "k"), [(33, 33), (50257, 50)])
def test_every_hard_row_on_the_gpu(mine, n, k):
    assert [trial for trial in capstone.audit(mine, n, k, "cuda") if trial[1]] == []
    assert mine.handed_over == 0


def test_the_audit_rejects_a_top_k_that_gives_ties_to_the_highest_index():
    def from_the_end(x, k, largest):
        values, indices = x.flip(1).sort(dim=1, descending=largest, stable=True)
        return values[:, :k], x.shape[1] - 1 - indices[:, :k]

    assert all(wrong for _, wrong in capstone.audit(from_the_end, 40, 5, "cpu"))


def test_the_checks_meet_every_kind_dtype_and_direction():
    cases = list(hard_cases())
    assert {kind for *_, kinds in cases for kind in kinds} == set(hard_inputs.KINDS)
    assert len({(x.dtype, largest) for x, _, largest, _ in cases}) == 2 * len(capstone.DTYPES)


@settings(derandomize=True, database=None)
@given(st.data())
def test_the_triton_tiles_cover_the_row_and_fit_the_registers(data):
    k = data.draw(st.integers(1, 256))
    n = data.draw(st.integers(k, 2**24 // k))
    sizes = sizes_for(n, k)
    assert k <= sizes.K <= sizes.GROUPS
    assert fits_triton(n, k) and n <= sizes.GROUPS * sizes.GROUP
    assert max(sizes.GROUPS, sizes.K * sizes.GROUP) <= 8192
