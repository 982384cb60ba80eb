"""`sample`'s arguments, its random numbers, and its place among the rest of PyTorch."""

import pytest
import torch

from course_lib.teaching.hard_inputs import make
from course_lib.topk import explain_sample, sample
from course_lib.topk.sampling import reference
from course_lib.topk.sampling.api import sample_op, settings_of


@pytest.mark.parametrize(
    "change, error, message",
    [
        ({"logits": [1.0]}, TypeError, "must be Tensor"),
        ({"logits": torch.ones(3)}, ValueError, "shape"),
        ({"logits": torch.ones(2, 0)}, ValueError, "vocabulary"),
        ({"logits": torch.ones(2, 3).int()}, TypeError, "float32"),
        ({"temperature": -1}, ValueError, "temperature must be from 0"),
        ({"temperature": float("nan")}, ValueError, "temperature"),
        ({"top_k": -1}, ValueError, "0 to keep every token"),
        ({"top_k": 2.0}, TypeError, "top_k"),
        ({"top_k": torch.ones(2)}, TypeError, "int32 or int64"),
        ({"top_p": 1.5}, ValueError, "top_p must be from 0 to 1"),
        ({"top_p": None}, TypeError, "a number or a Tensor"),
        ({"min_p": torch.ones(3)}, ValueError, "each of 2 rows"),
        ({"min_p": torch.ones(2, device="meta")}, ValueError, "on meta"),
        ({"max_top_k": 0}, ValueError, "max_top_k"),
        ({"uniforms": 0.5}, TypeError, "uniforms"),
        ({"uniforms": torch.ones(2), "generator": torch.Generator()}, ValueError, "not both"),
    ],
)
def test_bad_arguments_are_explained(change, error, message):
    with pytest.raises(error, match=message):
        sample(**{"logits": torch.ones(2, 3)} | change)


def test_a_generator_gives_the_uniforms_and_a_shared_input_stays_shared(any_device):
    logits = torch._lazy_clone(make("normal", 99, 64, device=any_device)).T
    first, second = (torch.Generator(any_device).manual_seed(3) for _ in range(2))
    uniforms = torch.rand(64, generator=second, device=any_device)
    tokens = sample(logits, top_k=9, generator=first)
    assert tokens.dtype == torch.int64
    assert torch.equal(tokens, sample(logits, top_k=9, uniforms=uniforms))
    assert not torch.equal(tokens, sample(logits, top_k=9, generator=first))
    assert torch._C._is_cow_tensor(logits) and sample(logits[:0]).shape == (0,)


@pytest.mark.slow
def test_it_compiles_to_one_graph_for_all_sizes(any_device):
    from torch._dynamo.testing import CompileCounterWithBackend

    def step(logits, ks, uniforms):
        return sample(logits, top_k=ks, top_p=0.9, uniforms=uniforms), sample(logits, top_k=1)

    counter = CompileCounterWithBackend("aot_eager")
    compiled = torch.compile(step, backend=counter, fullgraph=True, dynamic=True)
    counts = []
    for rows, n in [(5, 300), (9, 64), (17, 1000)]:
        logits, ks = make("normal", rows, n, device=any_device), torch.arange(rows).to(any_device)
        torch.testing.assert_close(compiled(logits, ks, ks / rows), step(logits, ks, ks / rows))
        counts.append(counter.frame_count)
    assert len(set(counts)) == 1
    torch.library.opcheck(sample_op, (logits, [None] * 4 + [ks / rows], 1.0, 3, 0.9, 0.0, None))


@pytest.mark.gpu
@pytest.mark.parametrize("top_k", [0, 50])
def test_each_replay_of_a_graph_follows_the_generator_and_the_kernel_before(top_k):
    parts, logits = make("normal", 64 * 9000, 64, device="cuda"), torch.empty(64, 9000).cuda()
    generator, graph = torch.Generator("cuda"), torch.cuda.CUDAGraph()
    graph.register_generator_state(generator)

    def step():
        torch.sum(parts, 1, out=logits.zero_().view(-1))  # slow, so that an early start would show
        return sample(logits, top_k=top_k, generator=generator)

    generator.manual_seed(5)
    expected = [step().tolist() for _ in range(20)]
    with torch.cuda.graph(graph):
        tokens = step()
    generator.manual_seed(5)
    assert [graph.replay() or tokens.tolist() for _ in range(20)] == expected
    assert len(set(map(tuple, expected))) == 20


@pytest.mark.gpu
@pytest.mark.parametrize("dtype", [torch.float32, torch.bfloat16, torch.float16], ids=str)
@pytest.mark.parametrize("top_k, top_p", [(0, 1), (0, 0.9), (50, 0.9), (1000, 0.95), (3000, 1)])
def test_a_large_batch_draws_what_its_rows_do_alone_and_what_the_reference_does(
    top_k, top_p, dtype
):
    spread = torch.linspace(0.5, 6, 200, device="cuda")[:, None]
    logits = (spread * make("normal", 200, 50257, device="cuda")).to(dtype)
    if why := explain_sample(logits).passed_over:
        pytest.skip(why["cute"])
    uniforms, options = (
        make("normal", 1, 200, device="cuda")[0].sigmoid(),
        {"top_k": top_k, "top_p": top_p},
    )
    tokens = sample(logits, uniforms=uniforms, **options)
    for r in range(0, 200, 37):
        assert sample(logits[r : r + 1], uniforms=uniforms[r : r + 1], **options) == tokens[r]
    expected, _ = reference.draw(logits, settings_of(logits, 1, top_k, top_p, 0, uniforms))
    assert (tokens != expected).sum() <= 2  # `exp2` rounds differently, and a uniform may be near
