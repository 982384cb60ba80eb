"""Every kernel compiles for every card that the backend accepts, and fits it. This needs no GPU."""

import re

import pytest
import torch

cutlass = pytest.importorskip("cutlass")

import cutlass.cute as cute  # noqa: E402

from course_lib.teaching.simulator.binary import Resources  # noqa: E402
from course_lib.topk.cute_backend import compiled, rules, sizing, tuning  # noqa: E402
from course_lib.topk.cute_backend.kernels.select.storage import shared_bytes  # noqa: E402
from course_lib.topk.cute_backend.variants import Lanes, Maxima, Select, Varlen  # noqa: E402
from course_lib.topk.formats import BF16, FP16, FP32, Order  # noqa: E402

fp32, bf16, fp16 = Order(FP32, True), Order(BF16, False), Order(FP16, True)


def resources(variant, arch, folder):
    folder.mkdir(exist_ok=True)
    compiled.build(variant, arch, f"--keep-cubin --keep-ptx --dump-dir {folder}")
    (cubin,), (ptx,) = folder.glob("*.cubin"), folder.glob("*.ptx")
    return Resources.of(cubin.read_bytes(), re.search(r"\.entry (\w+)", ptx.read_text())[1])


@pytest.mark.slow
@pytest.mark.parametrize("arch", ["sm_80", "sm_89", "sm_90a", "sm_100a", "sm_120a"])
def test_each_kernel_compiles(arch, tmp_path):
    newer = arch.endswith("a")
    for number, variant in enumerate(
        [
            Lanes(fp32, 32, 4, aligned=True, popping=True),
            Lanes(bf16, 8, 2, aligned=False, varlen=Varlen(8, 4)),
            Maxima(fp16),
            Select(bf16, 32, vectors=4, sliced=True, varlen=Varlen(4, 8)),
            Select(fp32, 512, blocks=8 if newer else 1, second_look=True),
        ]
    ):
        used = resources(variant._replace(dependent=newer), arch, tmp_path / str(number))
        assert 0 < used.registers <= 64


@pytest.mark.parametrize(
    "variant",
    [
        Lanes(fp32, 8, 8, aligned=True),
        Select(bf16, 128),
        pytest.param(Select(fp32, 32), marks=pytest.mark.slow),
        pytest.param(Select(fp32, 512, varlen=Varlen(4, 4)), marks=pytest.mark.slow),
        pytest.param(Select(fp32, 1024, blocks=2), marks=pytest.mark.slow),
        pytest.param(Select(bf16, 256, blocks=8), marks=pytest.mark.slow),
        pytest.param(Select(fp16, 512, blocks=8, second_look=True), marks=pytest.mark.slow),
    ],
)
def test_no_registers_are_spilled(variant, tmp_path):
    """A tile takes half of a thread's 64, and a spill costs a tenth of the speed or more."""
    assert resources(variant._replace(dependent=True), "sm_90a", tmp_path).spills == 0


@pytest.mark.parametrize("card", [rules.H100, rules.Card("sm_120a", 170, True, 100 * 1024)])
def test_the_room_that_the_rules_count_on_is_there(card):
    """They estimate `SharedStorage` without the DSL. As many blocks as they expect must fit."""
    teams = [
        Select(fp32, threads, blocks, vectors)
        for threads in (32, 64, 128, 256, 512, card.most_threads)
        for blocks in ((1,) if threads < 256 else (1, 2, 8))
        for vectors in (4, 8)
    ]
    cases = [(rows, team) for team in teams for rows in (1, 10**6)]

    @cute.jit
    def measure(sizes: cute.Pointer):
        for i in cutlass.range_constexpr(len(cases)):
            rows, team = cases[i]
            sizes[i] = team.teams * shared_bytes(team, sizing.room_for(rows, team, card))

    needed = torch.zeros(len(cases), dtype=torch.int32)
    measure(cute.runtime.make_ptr(cutlass.Int32, needed.data_ptr()))
    for (rows, team), size in zip(cases, needed.tolist(), strict=True):
        least = sizing.room_for(rows, team, card) == tuning.SURVIVORS_A_THREAD * team.threads
        sharers = 1 if rows == 1 or least else card.most_threads // (team.threads * team.teams)
        assert 0 < sharers * (size + sizing.DRIVER_BYTES) <= card.shared_bytes, team
