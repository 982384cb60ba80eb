"""Autograd, `torch.func`, `torch.compile` and the other parts of PyTorch that watch a call."""

import functools

import pytest
import torch
from torch.autograd import forward_ad
from torch.fx.experimental.proxy_tensor import make_fx
from torch.utils.checkpoint import checkpoint

from course_lib.teaching.hard_inputs import make
from course_lib.teaching.judge import fault
from course_lib.topk import shortcuts, topk, topk_ragged
from course_lib.topk.torch_op import topk_op


def cubes(select, x, k=3, dim=-1):
    return (select(x, k, dim).values ** 3).sum()


@pytest.mark.parametrize(
    "shape, k, dim", [((3, 5), 2, -1), ((4, 2, 2), 3, 0), ((), 1, 0), ((3,), 0, 0)]
)
def test_derivatives_match_finite_differences(shape, k, dim):
    x = torch.randn(shape, dtype=torch.float64, generator=torch.Generator().manual_seed(0))
    x.requires_grad_()

    def values(x):
        return topk(x, k, dim).values

    assert torch.autograd.gradcheck(values, x, check_forward_ad=True, check_batched_grad=True)
    assert torch.autograd.gradgradcheck(values, x, check_fwd_over_rev=True)


def test_the_gradient_goes_to_the_winners_of_a_tie(target):
    x = torch.tensor([[1.0, 5.0, 1.0, 1.0]], device=target.device, requires_grad=True)
    values, indices = target.topk(x, 2)
    assert not indices.requires_grad
    values.backward(torch.tensor([[10.0, 20.0]], device=target.device))
    assert x.grad.tolist() == [[20.0, 10.0, 0.0, 0.0]]


def test_backward_needs_neither_the_input_nor_the_values():
    x = torch.tensor([1.0, 5.0, 3.0], requires_grad=True)
    scores = x.clone()
    values = topk(scores, 2).values
    scores.zero_()
    values.mul_(2).sum().backward()
    assert x.grad.tolist() == [0.0, 2.0, 2.0]


def test_a_plain_call_gets_the_backward_step_of_torch_itself(target):
    x = make("normal", 3, 7, device=target.device).requires_grad_()
    steps = [target.topk(x, 2).values.grad_fn for _ in range(2)]
    assert [type(step) for step in steps] == [type(x.topk(2).values.grad_fn)] * 2


@pytest.mark.parametrize("reentrant", [False, True])
def test_a_checkpoint_recomputes_the_call(reentrant, any_device):
    x = make("normal", 4, 9, device=any_device).requires_grad_()
    checkpoint(functools.partial(cubes, topk), x, use_reentrant=reentrant).backward()
    torch.testing.assert_close(x.grad, F.grad(functools.partial(cubes, torch.topk))(x))


@pytest.mark.parametrize("shape", [(), (3, 0), (3, 30), (3, 3000), (3000, 3)], ids=str)
@pytest.mark.parametrize("dtype", [torch.float32, torch.int32], ids=str)
def test_results_are_not_views(shape, dtype, any_device):
    x = torch.randn(shape, device=any_device).to(dtype)
    for dim in (0, -1):
        for part in topk(x, min(2, x.shape[dim] if shape else 1), dim):
            assert part._base is None and part.detach_() is part


def test_axis_is_another_name_for_dim():
    x = make("normal", 4, 5)
    assert fault(x, topk(x, 2, axis=0), 2, 0) is None
    with pytest.raises(TypeError, match="both"):
        topk(x, 2, 0, axis=0)


@pytest.mark.parametrize(
    "dtype, other", [(torch.half, torch.bfloat16), (torch.bfloat16, torch.half)]
)
def test_autocast_changes_nothing(dtype, other, any_device):
    x = make("mixed", 3, 3000, dtype, device=any_device)
    with torch.autocast(any_device, other):
        answers = topk(x, 5), topk_ragged(x, 5)
    assert [fault(x, answer, 5) for answer in answers] == [None, None]


def test_forward_mode(target):
    x = torch.tensor([1.0, 5.0, 3.0], device=target.device)
    with forward_ad.dual_level():
        values = target.topk(forward_ad.make_dual(x, 10 * x), 2).values
        assert forward_ad.unpack_dual(values).tangent.tolist() == [50.0, 30.0]


F = torch.func
TRANSFORMS = {
    "grad": F.grad,
    "jacfwd": F.jacfwd,
    "hessian": F.hessian,
    "jacrev twice": lambda f: F.jacrev(F.jacrev(f)),
    "jacfwd twice": lambda f: F.jacfwd(F.jacfwd(f)),
    "jacrev of jacfwd": lambda f: F.jacrev(F.jacfwd(f)),
    "vmap": F.vmap,
    "vmap over columns": lambda f: F.vmap(f, in_dims=1),
    "vmap of grad": lambda f: F.vmap(F.grad(f)),
    "grad of vmap": lambda f: F.grad(lambda x: F.vmap(f)(x).sum()),
    "functionalize": F.functionalize,
}


@pytest.mark.parametrize("transform", TRANSFORMS)
def test_function_transforms_agree_with_torch(transform, any_device):
    x = make("normal", 4, 5, device=any_device)
    for dim in (0, -1):
        ours, theirs = (functools.partial(cubes, f, dim=dim) for f in (topk, torch.topk))
        torch.testing.assert_close(TRANSFORMS[transform](ours)(x), TRANSFORMS[transform](theirs)(x))


def test_vmap_over_scalars_and_with_a_bad_dim():
    assert torch.vmap(lambda x: topk(x, 1).values)(torch.arange(3.0)).tolist() == [0, 1, 2]
    with pytest.raises(IndexError):
        torch.vmap(lambda x: topk(x, 1, -2))(torch.ones(3, 4))


def test_grad_modes_and_a_shared_input(any_device):
    weights = torch.nn.Parameter(torch._lazy_clone(make("few_values", 3, 3000, device=any_device)))
    for mode, tracked in [(torch.enable_grad, 1), (torch.no_grad, 0), (torch.inference_mode, 0)]:
        with mode():
            answer = topk(weights, 5)
        assert answer.values.requires_grad == tracked
        assert fault(weights, answer, 5) is None
    topk(weights, 5).values.sum().backward()
    assert torch._C._is_cow_tensor(weights)


def test_subclasses_and_default_devices():
    class Scores(torch.Tensor):
        pass

    x = make("few_values", 3, 3000)
    assert type(topk(x.as_subclass(Scores), 5).values) is Scores
    with torch.device("meta"):
        answer = topk(x, 5)
        assert topk(torch.empty(3, 7), 2, 0).indices.shape == (2, 7)
    assert fault(x, answer, 5) is None


@pytest.mark.slow
@pytest.mark.filterwarnings("ignore:.*torch.jit.trace.*deprecated")
@pytest.mark.parametrize("tracer", ["fx", "make_fx", "jit", "export"])
def test_a_trace_records_the_call_and_not_its_answer(tracer, any_device):
    if tracer == "jit" and not hasattr(torch.jit, "trace"):
        pytest.skip("this PyTorch no longer has torch.jit.trace")

    class Model(torch.nn.Module):
        def forward(self, x):
            answer = topk(x, 4)
            return answer.values, answer[1]

    old, new = (make("few_values", 3, 3000, device=any_device, seed=seed) for seed in (0, 1))
    traced = {
        "fx": lambda: torch.fx.symbolic_trace(Model()),
        "make_fx": lambda: make_fx(Model())(old),
        "jit": lambda: torch.jit.trace(Model(), old),
        "export": lambda: torch.export.export(Model(), (old,)).module(),
    }[tracer]()
    assert fault(new, traced(new), 4) is None


@pytest.mark.slow
def test_the_operator_passes_opcheck(any_device):
    x = make("normal", 5, 8, device=any_device).T.requires_grad_()
    report = torch.library.opcheck(topk_op, (x, 3, 0, True, True, None))
    assert set(report.values()) == {"SUCCESS"}


@pytest.fixture
def compiler():
    from torch._dynamo.testing import CompileCounterWithBackend

    torch.compiler.reset()
    yield CompileCounterWithBackend("aot_eager")
    torch.compiler.reset()


@pytest.mark.slow
def test_one_graph_serves_all_rows_n_and_k(compiler, any_device):
    compiled = torch.compile(
        lambda x, k: topk(x, k), backend=compiler, fullgraph=True, dynamic=True
    )
    for rows, n, k in [(5, 300, 7), (2, 64, 64), (256, 129, 2), (17, 5000, 100)]:
        x = make("mixed", rows, n, device=any_device)
        answer = compiled(x, k)
        assert fault(x, (answer.values, answer.indices), k) is None
    assert compiler.frame_count == 1
    with pytest.raises(RuntimeError, match="out of range"):
        compiled(x, 5001)


@pytest.mark.slow
def test_k_may_come_from_a_shape_or_from_data(compiler):
    def halves(x, count):
        return topk(x, x.shape[1] // 2).indices, topk(x, count.item(), largest=False).indices

    x = make("few_values", 3, 10)
    with torch._dynamo.config.patch(capture_scalar_outputs=True):
        compiled = torch.compile(halves, backend=compiler, fullgraph=True, dynamic=True)
        for count in map(torch.tensor, (3, 7)):
            torch.testing.assert_close(compiled(x, count), halves(x, count))


@pytest.mark.slow
def test_compiled_training_out_and_transforms(compiler, any_device):
    compile_ = functools.partial(torch.compile, backend=compiler, fullgraph=True)
    x = make("normal", 4, 9, device=any_device)
    expected = F.grad(functools.partial(cubes, torch.topk))(x)
    leaf = x.clone().requires_grad_()
    compile_(lambda x: cubes(topk, x), dynamic=True)(leaf).backward()
    torch.testing.assert_close(leaf.grad, expected)
    torch.testing.assert_close(compile_(F.vmap(F.grad(lambda x: cubes(topk, x))))(x), expected)
    out = x.new_zeros(4, 2), x.new_zeros(4, 2, dtype=torch.int64)
    compile_(lambda x, out: topk(x, 2, out=out))(x, out)
    assert fault(x, out, 2) is None


@pytest.mark.slow
def test_inductor(compiler, any_device):
    compiled = torch.compile(lambda x, k: topk(x.T, k, 0), fullgraph=True, dynamic=True)
    for rows, n, k in [(5, 300, 7), (9, 4099, 50)]:
        x = torch._lazy_clone(make("mixed", rows, n, device=any_device))
        assert fault(x.T, compiled(x, k), k, 0) is None


def test_a_tensor_with_no_memory_of_its_own_is_unwrapped_first(any_device):
    x = torch.randn(64, 256, device=any_device)
    wrapped = topk(torch._to_functional_tensor(x), 3).indices
    assert torch.equal(torch._from_functional_tensor(wrapped), topk(x, 3).indices)
    zeros = torch._efficientzerotensor(64, 256, device=any_device)
    assert not shortcuts.is_bare(zeros)
    assert topk(zeros, 3).indices.tolist() == [[0, 1, 2]] * 64
