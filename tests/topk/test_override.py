"""`override` reaches every spelling of `torch.topk`, and leaves no trace."""

import pytest
import torch
from torch import topk as imported_early

from course_lib.teaching.hard_inputs import make
from course_lib.teaching.judge import fault
from course_lib.topk import dispatch, override


@pytest.fixture
def routed(monkeypatch):
    """A function that says whether `torch.topk` reaches this library now."""
    calls, run = [], dispatch.run
    monkeypatch.setattr(dispatch, "run", lambda *call: calls.append(call) or run(*call))

    def ask(device="cpu"):
        calls.clear()
        assert torch.topk(torch.arange(4.0, device=device), 1).indices.tolist() == [3]
        return bool(calls)

    return ask


@pytest.mark.filterwarnings("error")
def test_every_spelling_gives_the_stable_answer(any_device):
    x = torch._lazy_clone(make("few_values", 3, 5000, device=any_device))
    out = x.new_empty(0), x.new_empty(0, dtype=torch.int64)
    with override():
        answers = [
            torch.topk(x, 99),
            x.topk(k=99, dim=1),
            imported_early(x, 99),
            torch.topk(x, 99, out=out),
            torch.vmap(lambda row: row.topk(99))(x),
        ]
        smallest = x.topk(2, 0, False)
    assert [fault(x, answer, 99) for answer in [*answers, out]] == [None] * 6
    assert fault(x, smallest, 2, 0, largest=False) is None
    assert torch._C._is_cow_tensor(x)


def test_it_is_off_until_asked_for_and_after_an_error(routed, any_device):
    assert not routed(any_device)
    with pytest.raises(RuntimeError, match="out of range"), override():
        assert routed(any_device)
        torch.ones(3, device=any_device).topk(4)
    assert not routed(any_device)


def test_requests_may_be_removed_in_any_order(routed):
    first, second = override(), override()
    first.remove()
    first.remove()
    assert routed()
    second.remove()
    assert not routed()


def test_gradients_and_unknown_dtypes_behave_as_before():
    x = torch.zeros(100, requires_grad=True)
    with override():
        x.topk(2).values.sum().backward()
        with pytest.raises(RuntimeError, match="bool"):
            x.bool().topk(1)
    assert x.grad.nonzero().flatten().tolist() == [0, 1]


@pytest.mark.slow
def test_code_that_was_compiled_with_or_without_it_follows_it(any_device, monkeypatch):
    x, calls, run = make("few_values", 3, 5000, device=any_device), [], dispatch.run
    monkeypatch.setattr(dispatch, "run", lambda *call: calls.append(call) or run(*call))
    torch.compiler.reset()
    early, late = torch.compile(lambda x: x.topk(99)), torch.compile(lambda x: torch.topk(x, 99))
    early(x)
    with override():
        assert [fault(x, compiled(x), 99) for compiled in (early, late)] == [None, None]
    early(x), late(x)
    assert len(calls) == 2
