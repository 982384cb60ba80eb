"""`topk_varlen` is `topk` of each row's window, padded."""

import math

import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st

from course_lib.teaching.hard_inputs import make
from course_lib.teaching.judge import fault
from course_lib.topk import topk_varlen
from course_lib.topk.arguments import DTYPES
from course_lib.topk.varlen import varlen_op, worst_of


def check(
    x, k, lengths, starts=None, largest=True, sorted=True, index_dtype=torch.int64, call=topk_varlen
):
    options = {"starts": starts, "largest": largest, "sorted": sorted, "index_dtype": index_dtype}
    values, indices = (part.cpu() for part in call(x, k, lengths, **options))
    assert (values.shape, values.dtype, indices.dtype) == ((len(x), k), x.dtype, index_dtype)
    firsts = [0] * len(x) if starts is None else starts.tolist()
    for r, (row, first, length) in enumerate(zip(x.cpu(), firsts, lengths.tolist(), strict=True)):
        window = row[max(first, 0) :][: max(length, 0)]
        count = min(k, len(window))
        answer = values[r, :count], indices[r, :count].long()
        assert fault(window, answer, count, 0, largest, sorted) is None, (r, first, length)
        assert set(indices[r, count:].tolist()) <= {-1}
        assert set(values[r, count:].tolist()) <= {worst_of(x.dtype, largest)}


@settings(max_examples=100, deadline=None, derandomize=True, database=None)
@given(st.data(), st.sampled_from(DTYPES), st.integers(1, 40), st.integers(0, 45), st.booleans())
def test_any_windows(data, dtype, n, k, largest):
    x = make("mixed", 14, n, dtype, k=min(k, n) or 1, largest=largest)
    numbers = st.integers(-2, n + 2) | st.sampled_from([-(2**63), 2**63 - 1])
    columns = st.lists(numbers, min_size=14, max_size=14).map(torch.tensor)
    check(x, k, data.draw(columns), data.draw(st.none() | columns), largest)


@pytest.mark.parametrize("dtype", [torch.float32, torch.bfloat16, torch.int16], ids=str)
@pytest.mark.parametrize("rows, n, k", [(40, 77, 100), (40, 5001, 64), (6, 40_000, 2048)])
def test_windows_from_empty_to_whole(rows, n, k, dtype, any_device):
    x = torch._lazy_clone(make("mixed", rows, n, dtype, k=min(k, n), device=any_device))
    lengths = torch.linspace(0, n, rows, device=any_device).int()
    check(x, k, lengths, index_dtype=torch.int32)
    check(x, k, lengths, lengths.flip(0).long() // 2 + 1, largest=False, sorted=False)
    assert torch._C._is_cow_tensor(x)


@pytest.mark.parametrize("shape", [(0, 5), (3, 0)], ids=str)
def test_empty_inputs(shape):
    lengths = torch.ones(shape[0], dtype=torch.int64)
    check(torch.empty(shape), 2, lengths, lengths)


def test_the_gradient_goes_to_the_winners_and_not_to_the_padding():
    x = torch.tensor([[9.0, 1.0, 5.0, 3.0], [4.0, 8.0, 2.0, 6.0]], requires_grad=True)
    values, _ = topk_varlen(x, 2, torch.tensor([3, 1]), starts=torch.tensor([1, 2]))
    assert values.tolist() == [[5, 3], [2, -math.inf]]
    values.backward(torch.tensor([[10.0, 20.0], [30.0, 40.0]]))
    assert x.grad.tolist() == [[0, 0, 10, 20], [0, 0, 30, 0]]


@pytest.mark.parametrize(
    "change, error, message",
    [
        ({"input": torch.ones(3)}, ValueError, "a matrix"),
        ({"k": -1}, RuntimeError, "out of range"),
        ({"lengths": [1, 2]}, TypeError, "not list"),
        ({"lengths": torch.ones(2)}, TypeError, "not torch.float32"),
        ({"starts": torch.ones(3).int()}, ValueError, "starts must have one entry"),
        ({"starts": torch.ones(2, device="meta").int()}, ValueError, "on meta"),
        ({"index_dtype": torch.int16}, TypeError, "index_dtype"),
    ],
)
def test_bad_arguments_are_explained(change, error, message):
    with pytest.raises(error, match=message):
        topk_varlen(**{"input": torch.ones(2, 3), "k": 1, "lengths": torch.ones(2).int()} | change)


@pytest.mark.slow
def test_it_compiles_to_one_graph_for_all_sizes(any_device):
    from torch._dynamo.testing import CompileCounterWithBackend

    counter = CompileCounterWithBackend("aot_eager")
    compiled = torch.compile(topk_varlen, backend=counter, fullgraph=True, dynamic=True)
    for rows, n, k in [(5, 300, 7), (9, 64, 70)]:
        x, lengths = make("normal", rows, n, device=any_device), torch.arange(rows) * 9
        check(x, k, lengths.to(any_device), call=compiled)
    assert counter.frame_count == 1
    torch.library.opcheck(varlen_op, (x, 3, lengths.to(any_device), None, True, True, torch.int32))


@pytest.mark.gpu
def test_a_graph_reads_the_lengths_on_each_replay():
    x, lengths = make("normal", 8, 9000, device="cuda"), torch.full((8,), 9000, device="cuda")
    topk_varlen(x, 50, lengths)
    with torch.cuda.graph(graph := torch.cuda.CUDAGraph()):
        answer = topk_varlen(x, 50, lengths)
    lengths.copy_(torch.arange(8) ** 4)
    graph.replay()
    check(x, 50, lengths, call=lambda *_, **__: answer)
