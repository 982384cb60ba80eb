"""A test that takes `sampler` runs on the reference, the simulated kernels and a GPU."""

import functools

import pytest
import torch

from course_lib.topk import sample
from course_lib.topk.cute_backend.sizing import H100
from course_lib.topk.sampling import api, choice


@functools.cache
def compiled(variant, arch):
    from course_lib.teaching.simulator.dsl.capture import capturing
    from course_lib.topk import cute_cache
    from course_lib.topk.sampling.kernels.kernel import launch

    with capturing():
        return cute_cache.build(launch, variant, arch)


def simulated(
    logits, uniforms, temperature=1.0, top_k=0, top_p=1.0, min_p=0.0, max_top_k=None, card=H100
):
    """The kernels and their host code, with every access checked."""
    from course_lib.teaching.simulator.session import read_only, session, unwritten

    settings = api.settings_of(logits, temperature, top_k, top_p, min_p, uniforms)
    plan = choice.plan_of(logits, settings, max_top_k, card)
    launch = compiled(plan.variant, card.arch)
    with session(trace=False, seed=1) as opened, pytest.MonkeyPatch.context() as patch:

        def new(shape, strides, dtype):
            opened.add("result", unwritten(tensor := torch.empty(shape, dtype=dtype)))
            return tensor

        opened.complete = True
        for tensor in (logits, *settings):
            if isinstance(tensor, torch.Tensor):
                opened.add("input", read_only(tensor))
        patch.setattr(choice, "allocator", lambda device: new)
        return choice.run_kernel(logits, settings, max_top_k, True, plan, launch)


@pytest.fixture
def simulated_sampler():
    pytest.importorskip("cutlass")
    return simulated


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
    return request.getfixturevalue("simulated_sampler")
