"""Shuffles, votes, atomics, views and the top-k's primitives: against torch, and against a card."""

import ast
import inspect
from pathlib import Path

import pytest
import torch

from course_lib.teaching.cute_checks import on_gpu
from course_lib.teaching.cute_checks.device import compile_only
from course_lib.teaching.simulator import hardware, loader, read_only, simulate

PROGRAMS = (
    "identities shuffles votes bits atomics views vectors hardware_on_words hardware_in_warps"
)
SPECIAL = [0, 1, -(2**31), 0x7F800000, -0x800000, 0x7FC00000, -1, 0x7F807F80, 0x7C00FC00, 0x8000]
SPECIAL += [0x3F800000, 0x3F803C00, 0x7F800001, 0x00010001, 0x7F7FFFFF]


def words():
    """Random bits, a third of them replaced by zeros, infinities, NaNs and the like."""
    generator = torch.Generator().manual_seed(0)
    x = torch.randint(-(2**31), 2**31, (64, 16), generator=generator)
    choice = torch.randint(3 * len(SPECIAL), (64, 16), generator=generator)
    return torch.where(choice < len(SPECIAL), torch.tensor(SPECIAL * 3)[choice], x).int()


def blank():
    return torch.zeros(2, 64, 128, dtype=torch.int32)


@pytest.fixture
def results(simulated):
    def run(program):
        module, out = simulated("operations"), blank()
        simulate(module.run, read_only(words()), out, getattr(module, program), seed=1, trace=False)
        return out

    return run


def test_shuffles_move_values_between_lanes(results):
    got, value, lane = (
        results("shuffles")[0].view(2, 32, -1),
        words()[:, 0].view(2, 32),
        torch.arange(32),
    )
    up, down = lane.where(lane < 3, lane - 3), lane.where(lane > 28, lane + 3)
    for n, source in enumerate([0 * lane + 5, up, down, lane ^ 9]):
        assert torch.equal(got[..., n], value[:, source])
    assert torch.equal(got[..., 5], value[:, lane // 8 * 8 + 2])
    assert torch.equal(got[..., 6], value[:, lane.where(lane % 8 < 3, lane - 3)])


def test_votes_and_reductions_span_one_warp(results):
    got, value = results("votes")[0, ::32], words()[:, 0].view(2, 32)
    assert torch.equal(got[:, 0], ((value > 0) << torch.arange(32)).sum(1).int())
    assert got[:, 1:3].tolist() == [[0, 1], [1, 0]]
    assert torch.equal(
        got[:, 6:9].T, torch.stack([value.sum(1).int(), value.amax(1), value.amin(1)])
    )


def test_atomics_lose_no_update(results):
    got, value = results("atomics")[1, 0].tolist(), words()[:, 0]
    assert got[:4] == [(value.sum() + 7).int(), value.max(), value[value < 0].max(), value.min()]
    assert got[7:9] == [9, 100]


def test_tiles_and_partitions_pick_the_right_elements(results):
    got, x, t = results("views")[0], words(), torch.arange(64)
    assert torch.equal(got[:, 0], x[t % 4 * 16 + 3, t % 2 * 8 + 5])
    assert torch.equal(got[:, 2], x[t // 4 + 16, t % 4 + 8])
    assert got[:4, 5:7].tolist() == [[3, 13], [19, 13], [35, 13], [51, 13]]


@pytest.mark.parametrize(("place", "dtype"), [(0, "float32"), (3, "bfloat16"), (6, "float16")])
def test_packed_maxima_are_those_of_torch(results, place, dtype):
    got, x = results("hardware_on_words")[0], words()
    a, b, greater, lesser = (
        t.contiguous().view(getattr(torch, dtype))
        for t in (x[:, 0], x[:, 1], got[:, place], got[:, place + 1])
    )
    least = torch.where(a.isnan(), b, torch.where(b.isnan(), a, torch.minimum(a, b)))
    torch.testing.assert_close(greater, torch.maximum(a, b), rtol=0, atol=0, equal_nan=True)
    torch.testing.assert_close(lesser, least, rtol=0, atol=0, equal_nan=True)


def test_the_model_of_the_hardware_is_in_step_with_the_real_module():
    def public(path):
        tree = ast.parse(Path(path).read_bytes())
        functions = [node for node in tree.body if isinstance(node, ast.FunctionDef)]
        return {
            node.name: ([a.arg for a in node.args.args], [*map(ast.unparse, node.args.defaults)])
            for node in functions
            if not node.name.startswith("_")
        }

    real = loader.LIBRARY / "topk" / "cute_helpers" / "instructions.py"
    assert public(inspect.getfile(hardware)) == public(real)


@pytest.mark.slow
@pytest.mark.parametrize("program", PROGRAMS.split())
def test_what_the_simulator_runs_the_dsl_compiles(results, real, program):
    assert results(program).any()
    compile_only(real("operations").run, words(), blank(), getattr(real("operations"), program))


@pytest.mark.gpu
@pytest.mark.parametrize("program", PROGRAMS.split())
def test_the_card_gives_the_same_bits(results, real, card, program):
    module, out = real("operations"), blank().cuda()
    on_gpu(module.run, words().cuda(), out, getattr(module, program))()
    ours, theirs = results(program), out.cpu()
    wrong = {
        n: (t, ours[b, t, n], theirs[b, t, n]) for b, t, n in (ours != theirs).nonzero().tolist()
    }
    assert not wrong
