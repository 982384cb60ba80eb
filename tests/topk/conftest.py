"""Where the contract suite runs. A test that takes `target` runs once for each backend and device.

Test ids name the target and the dtype, so `-k "cute and bfloat16"` picks one process's share.
"""

from dataclasses import dataclass

import pytest
import torch

from course_lib.teaching.judge import fault
from course_lib.topk import dispatch, explain, topk
from course_lib.topk.arguments import DTYPES
from course_lib.topk.keys import bits_of

CUTE_DTYPES = (torch.float32, torch.bfloat16, torch.float16)


@dataclass(frozen=True)
class Target:
    name: str
    backend: str
    device: str

    @property
    def simulated(self):
        return self.name == "simulated"

    def backend_for(self, x, k, dim=-1):
        """Only cute may refuse an input; the default choice must then get it right."""
        if self.backend == "cute" and explain(x, k, dim, backend="cute").backend is None:
            return None
        return self.backend

    def topk(self, x, k, dim=-1, largest=True, sorted=True):
        return topk(x, k, dim, largest, sorted, backend=self.backend_for(x, k, dim))

    def check(self, x, k, dim=-1, largest=True, sorted=True, note=""):
        """Run, and compare bit for bit: with a stable sort on the CPU, or by the judge on a GPU."""
        values, indices = answer = self.topk(x, k, dim, largest, sorted)
        call = f"{note} {tuple(x.shape)}:{x.stride()} {x.dtype} {k=} {dim=} {largest=} {sorted=}"
        problem = fault(x, answer, k, dim, largest, sorted)
        assert problem is None, f"{call}: {problem}"
        assert values.is_contiguous() and indices.is_contiguous(), call
        if x.is_cpu and sorted:
            order = x.argsort(dim=dim, descending=largest, stable=True).narrow(dim, 0, k)
            assert torch.equal(indices, order), call
            assert torch.equal(bits_of(values), bits_of(x).gather(dim, order)), call
        return answer


TARGETS = [
    Target("reference_cpu", "reference", "cpu"),
    Target("simulated", "triton", "cpu"),
    Target("reference_cuda", "reference", "cuda"),
    Target("triton_cuda", "triton", "cuda"),
    Target("cute_cuda", "cute", "cuda"),
]


def marks_for(device):
    return [pytest.mark.gpu] if device == "cuda" else []


def pytest_generate_tests(metafunc):
    wanted = set(metafunc.fixturenames)
    if "any_device" in wanted:
        devices = [pytest.param(name, marks=marks_for(name)) for name in ("cpu", "cuda")]
        metafunc.parametrize("any_device", devices)
    if "target" not in wanted:
        return
    on_gpu = metafunc.definition.get_closest_marker("gpu")
    targets = [target for target in TARGETS if target.device == "cuda" or not on_gpu]
    if "any_dtype" in wanted:
        pairs = [
            pytest.param(t, dtype, id=f"{t.name}-{dtype}", marks=marks_for(t.device))
            for t in targets
            for dtype in (CUTE_DTYPES if t.backend == "cute" else DTYPES)
        ]
        metafunc.parametrize("target, any_dtype", pairs, indirect=["target"], scope="module")
    else:
        alone = [pytest.param(t, id=t.name, marks=marks_for(t.device)) for t in targets]
        metafunc.parametrize("target", alone, indirect=True, scope="module")


@pytest.fixture(scope="module")
def target(request):
    chosen = request.param
    if chosen.backend != "reference":
        pytest.importorskip({"triton": "triton", "cute": "cutlass"}[chosen.backend])
    module = dispatch.load(chosen.backend)
    assert not isinstance(module, str), module
    if why := module.refusal(torch.zeros(4, 1024, device=chosen.device), 8, 1):
        pytest.skip(why)  # nothing is simulated beside a GPU; no cute on an old card
    return chosen
