"""The kernel compiles for every card that `sample` accepts, and fits it. This needs no GPU."""

import itertools
import re

import pytest
import torch

cutlass = pytest.importorskip("cutlass")

import cutlass.cute as cute  # noqa: E402

from course_lib.teaching.simulator.binary import Resources  # noqa: E402
from course_lib.topk import cute_cache  # noqa: E402
from course_lib.topk.cute_backend.sizing import DRIVER_BYTES, H100, Card  # noqa: E402
from course_lib.topk.formats import BF16, Order  # noqa: E402
from course_lib.topk.sampling import plan  # noqa: E402
from course_lib.topk.sampling.kernels.kernel import launch  # noqa: E402
from course_lib.topk.sampling.kernels.storage import shared_bytes  # noqa: E402

bf16 = Order(BF16, True)


@pytest.mark.slow
@pytest.mark.parametrize("arch, rows, k", [("sm_90a", 256, 20), ("sm_120a", 1, 0)])
def test_no_registers_are_spilled(arch, rows, k, tmp_path):
    """Whatever is kept for after the select kernel's steps competes with their tile."""
    variant = plan.plan_for(rows, 151936, k, bf16, H100._replace(arch=arch), True).variant
    cute_cache.build(launch, variant, arch, f"--keep-cubin --keep-ptx --dump-dir {tmp_path}")
    (cubin,), (ptx,) = tmp_path.glob("*.cubin"), tmp_path.glob("*.ptx")
    name = re.search(r"\.entry (\w+)", ptx.read_text())[1]
    assert Resources.of(cubin.read_bytes(), name).spills == 0


def test_every_plan_fits_in_shared_memory():
    """The plans estimate the structs without the DSL."""
    cards = [H100, Card("sm_89", 128, False, 100 * 1024), Card("sm_120a", 170, True, 100 * 1024)]
    calls = itertools.product([1, 33, 300], [128256, 2**21], [0, 50, 1024], cards)
    cases = [(plan.plan_for(*sizes, bf16, card, card.clusters), card) for *sizes, card in calls]

    @cute.jit
    def measure(sizes: cute.Pointer):
        for i in cutlass.range_constexpr(len(cases)):
            variant, *_, capacity, held = cases[i][0]
            sizes[i] = shared_bytes(variant, cutlass.Int32(held), cutlass.Int32(capacity))

    needed = torch.zeros(len(cases), dtype=torch.int32)
    measure(cute.runtime.make_ptr(cutlass.Int32, needed.data_ptr()))
    for (chosen, card), size in zip(cases, needed.tolist(), strict=True):
        assert 0 < size <= card.shared_bytes - DRIVER_BYTES, (chosen, card)
        assert chosen.capacity >= chosen.winners and chosen.held >= 0, (chosen, card)
