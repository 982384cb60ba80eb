"""A remembered call skips the checks, so nothing that they would catch may be taken for it."""

import contextlib

import pytest
import torch
from torch.autograd import forward_ad
from torch.overrides import TorchFunctionMode
from torch.utils._python_dispatch import TorchDispatchMode

from course_lib.teaching.judge import fault
from course_lib.topk import dispatch, shortcuts, topk

CALL = (2, -1, True, False, None)


@pytest.fixture
def x(any_device, monkeypatch):
    """A tensor for which CALL, and no other call, is remembered."""
    monkeypatch.setattr(shortcuts, "known", {})
    x = torch.randn(4, 4, device=any_device)
    topk(x, *CALL[:-1])
    assert shortcuts.find(x, *CALL)
    return x


def test_a_repeated_call_skips_the_look_up_and_leaves_a_shared_input_shared(x, monkeypatch):
    monkeypatch.setattr(dispatch, "look_up", lambda *_: pytest.fail("it was looked up again"))
    shared = torch._lazy_clone(torch.randn(17, device=x.device))[1:].view(4, 4)
    answer = topk(shared, *CALL[:-1])
    assert torch._C._is_cow_tensor(shared)
    assert fault(shared, answer, *CALL[:-1]) is None


OTHER_TENSORS = {
    "rank": lambda x: x[None],
    "dtype": lambda x: x.int(),
    "device": lambda x: x.to("meta"),
    "requires_grad": lambda x: x.requires_grad_(),
    "negated": torch._neg_view,
    "sparse": lambda x: x.to_sparse(),
    "compressed": lambda x: x.to_sparse_csr(),
    "nested": lambda x: torch.nested.nested_tensor(list(x)),
    "subclass": lambda x: torch.nn.Parameter(x, requires_grad=False),
    "no tensor": lambda x: x.tolist(),
}


@pytest.mark.filterwarnings("ignore:.*(nested tensors|Sparse CSR)")
@pytest.mark.parametrize("difference", OTHER_TENSORS)
def test_another_kind_of_tensor_is_not_taken_for_it(x, difference):
    assert shortcuts.find(OTHER_TENSORS[difference](x), *CALL) is None


@pytest.mark.parametrize("place, value", list(enumerate([0, False, True, "reference"], 1)))
def test_nor_are_other_arguments(x, place, value):
    assert shortcuts.find(x, *CALL[:place], value, *CALL[place + 1 :]) is None


@pytest.mark.parametrize("arguments", [(2.0, -1, True, False), (2, -1, 1, False), (2, -1, True, 0)])
def test_nor_equal_arguments_of_a_wrong_type(x, arguments):
    with pytest.raises(TypeError):
        topk(x, *arguments)


@contextlib.contextmanager
def deterministic():
    torch.use_deterministic_algorithms(True)
    try:
        yield
    finally:
        torch.use_deterministic_algorithms(False)


@pytest.mark.parametrize(
    "mode", [TorchFunctionMode, TorchDispatchMode, forward_ad.dual_level, deterministic]
)
def test_nor_the_same_call_in_a_mode(x, mode):
    with mode():
        found = shortcuts.find(x, *CALL)
    assert found is None


@pytest.mark.filterwarnings("ignore:.*torch.jit.trace.*deprecated")
@pytest.mark.parametrize(
    "transform",
    [
        lambda f, x: torch.vmap(f)(x[None]),
        lambda f, x: torch.func.grad(f)(x),
        lambda f, x: torch.func.functionalize(f)(x),
        pytest.param(
            lambda f, x: torch.jit.trace(f, x, check_trace=False),
            marks=pytest.mark.skipif(not hasattr(torch.jit, "trace"), reason="no torch.jit.trace"),
        ),
    ],
    ids=["vmap", "grad", "functionalize", "jit"],
)
def test_nor_the_same_call_under_a_transform(x, transform):
    found = []

    def function(argument):
        found.extend(shortcuts.find(tensor, *CALL) for tensor in (argument, x))
        return argument.sum()

    transform(function, x)
    assert found == [None, None]


def test_it_stands_for_any_shape_strides_and_k(x):
    for other, k in [(x.T, 2), (x.view(2, 8), 7), (x[:0], 1)]:
        assert shortcuts.find(other, k, *CALL[1:]) is shortcuts.find(x, *CALL)
        assert fault(other, topk(other, k, *CALL[1:-1]), k, *CALL[1:-1]) is None


def test_a_call_without_grad_does_not_stand_for_one_with(x):
    x.requires_grad_()
    with torch.no_grad():
        topk(x, *CALL[:-1])
    assert topk(x, *CALL[:-1]).values.requires_grad


def test_a_tensor_that_is_changed_in_place_is_looked_at_afresh(x):
    changes = [torch.Tensor.t_, lambda x: x.resize_(40, 3).normal_(), lambda x: x.set_(x[1:].T * 2)]
    for change in changes:
        change(x)
        assert fault(x, topk(x, *CALL[:-1]), *CALL[:-1]) is None


def test_results_are_inference_tensors_only_in_inference_mode(x):
    for mode in (True, False, True, False):
        with torch.inference_mode(mode):
            assert [part.is_inference() for part in topk(x, *CALL[:-1])] == [mode, mode]
