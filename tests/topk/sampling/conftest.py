"""A test that takes `sampler` runs on the reference, the simulated kernels and a GPU."""

import functools

import pytest
import torch

from course_lib.topk import reference, sample
from course_lib.topk.sampling import api, choice
from course_lib.topk.sampling.settings import Variant


@functools.cache
def compiled(dtype, threads):
    from course_lib.teaching.simulator.dsl.capture import capturing
    from course_lib.topk import cute_cache
    from course_lib.topk.sampling.kernels import draw

    with capturing():
        return cute_cache.build(draw.launch, Variant(choice.NAMES[dtype], threads, True), "sm_90a")


def simulated(logits, uniforms, temperature=1.0, top_k=0, top_p=1.0, min_p=0.0, max_top_k=None):
    """The kernels and their host code, with every access checked. `topk` has tests of its own."""
    from course_lib.teaching.simulator.session import read_only, session, unwritten

    settings = api.settings_of(logits, temperature, top_k, top_p, min_p, uniforms)
    route = choice.route_of(logits.shape[1], settings, max_top_k)
    winners = reference.by_sorting(logits, route.winners) if route.winners else None
    launch = compiled(logits.dtype, 64 if route.winners <= 64 else 256)
    with session(trace=False) as opened, pytest.MonkeyPatch.context() as patch:

        def new(shape, strides, dtype):
            opened.add("result", unwritten(tensor := torch.empty(shape, dtype=dtype)))
            return tensor

        opened.complete = True
        for tensor in (logits, *settings, *(winners or ())):
            if isinstance(tensor, torch.Tensor):
                opened.add("input", read_only(tensor))
        patch.setattr(choice, "allocator", lambda device: new)
        return choice.run_kernels(logits, settings, winners, route.lists, True, launch)


def on_device(device, logits, uniforms, **options):
    moved = {name: x.to(device) for name, x in options.items() if isinstance(x, torch.Tensor)}
    results = sample(
        logits.to(device), uniforms=uniforms.to(device), return_logprobs=True, **options | moved
    )
    return tuple(result.cpu() for result in results)


@pytest.fixture(
    params=[
        "cpu",
        pytest.param("simulated", marks=pytest.mark.slow),
        pytest.param("cuda", marks=pytest.mark.gpu),
    ]
)
def sampler(request):
    """A function from logits, uniforms and options to tokens and their log-probabilities."""
    if request.param != "simulated":
        return functools.partial(on_device, request.param)
    pytest.importorskip("cutlass")
    return simulated
