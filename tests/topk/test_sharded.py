"""`topk_sharded` on three real processes joined by gloo. Run as a script, this file is a rank."""

import datetime
import itertools
import subprocess
import sys

import pytest
import torch
import torch.distributed as dist

from course_lib.teaching.hard_inputs import make
from course_lib.teaching.judge import fault
from course_lib.topk import topk, topk_sharded
from course_lib.topk.arguments import DTYPES

RANKS = 3


def any_split_gives_the_answer_of_the_whole(rank):
    splits = [(20, 20, 20), (1, 57, 2), (0, 60, 0), (31, 0, 29)]
    flags = itertools.cycle([True, True, False])
    for dtype, lengths, k in itertools.product(DTYPES, splits, (0, 7, 60)):
        largest = next(flags) ^ (lengths[0] % 2 == 1)
        whole = make("mixed", 29, 60, dtype, largest=largest)
        answer = topk_sharded(whole.split(lengths, 1)[rank], k, largest=largest)
        assert fault(whole, answer, k, largest=largest) is None, (dtype, lengths, k)


def any_dim_and_rank(rank):
    whole = make("few_values", 9, 8).view(9, 2, 4)
    assert fault(whole, topk_sharded(whole.split((2, 3, 4))[rank], 5, dim=0), 5, 0) is None
    assert topk_sharded(torch.ones(2), 3).indices.tolist() == [0, 1, 2]
    assert topk_sharded(torch.ones(0, 2), 3).indices.shape == (0, 3)


def a_subgroup(rank):
    group = dist.new_group([0, 2])
    if rank == 1:
        with pytest.raises(ValueError, match="not a member"):
            topk_sharded(torch.ones(2), 1, group)
    else:
        assert topk_sharded(torch.tensor([rank, 1]), 3, group).indices.tolist() == [2, 1, 3]


def gradients_reach_the_local_winners(rank):
    shard = torch.tensor([[9.0, 1.0], [2.0, 3.0], [7.0, 8.0]])[rank].requires_grad_()
    topk_sharded(shard, 3).values.backward(torch.tensor([10.0, 20.0, 30.0]))
    assert shard.grad.tolist() == [[10, 0], [0, 0], [30, 20]][rank]


def every_rank_raises_and_can_go_on(rank):
    with pytest.raises(RuntimeError, match="k is 7, of 6 elements"):
        topk_sharded(torch.ones(2), 7)
    dtype = torch.int32 if rank == 2 else torch.float32
    odd = rank // 2
    for shard, k in [
        (torch.ones(2), 1 + odd),
        (torch.ones(1 + odd, 2), 1),
        (torch.ones(2).to(dtype), 1),
    ]:
        with pytest.raises(ValueError, match=r"ranks \[2\] disagree"):
            topk_sharded(shard, k)
    for mistake, error in [({"dim": 5}, IndexError), ({"largest": 1}, TypeError)]:
        with pytest.raises(error if odd else ValueError):
            topk_sharded(torch.ones(2), 1, **(mistake if odd else {}))
    assert topk_sharded(torch.tensor([rank]), 1).indices.tolist() == [2]


def under_autocast(rank):
    with torch.autocast("cpu", torch.bfloat16):
        assert topk_sharded(torch.tensor([rank]).half(), 1).values.dtype == torch.float16


def topk_takes_a_dtensor(rank):
    from torch.distributed.tensor import DTensor, Partial, Replicate, Shard, distribute_tensor

    mesh, whole = dist.init_device_mesh("cpu", (RANKS,)), make("few_values", 5, 20)
    expected = whole.clone().requires_grad_()
    topk(expected, 4).values.sum().backward()
    for placement in (Replicate(), Shard(0), Shard(1)):
        x = distribute_tensor(whole, mesh, [placement]).requires_grad_()
        values, indices = topk(x, 4)
        assert indices.placements == (Shard(0) if placement == Shard(0) else Replicate(),)
        assert fault(whole, (values.full_tensor(), indices.full_tensor()), 4) is None
        values.sum().backward()
        assert torch.equal(x.grad.full_tensor(), expected.grad)
    summed = DTensor.from_local(whole * (rank == 1), mesh, [Partial()])
    assert torch.equal(topk(summed, 4).indices.full_tensor(), topk(whole, 4).indices)


SCENARIOS = [
    any_split_gives_the_answer_of_the_whole,
    any_dim_and_rank,
    a_subgroup,
    gradients_reach_the_local_winners,
    every_rank_raises_and_can_go_on,
    under_autocast,
    topk_takes_a_dtensor,
]


@pytest.mark.slow
def test_three_ranks(tmp_path, monkeypatch):
    monkeypatch.setenv("GLOO_SOCKET_IFNAME", "lo" if sys.platform == "linux" else "lo0")
    command = [sys.executable, __file__, str(tmp_path / "store")]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    ranks = [subprocess.Popen([*command, str(rank)], **pipes) for rank in range(RANKS)]
    try:
        reports = [rank.communicate(timeout=600) for rank in ranks]
    finally:
        for rank in ranks:
            rank.kill()
    for passed, errors in reports:
        assert passed.split()[-len(SCENARIOS) :] == [s.__name__ for s in SCENARIOS], errors


if __name__ == "__main__":
    rank, patience = int(sys.argv[2]), datetime.timedelta(minutes=5)
    store = dist.FileStore(sys.argv[1], RANKS)
    dist.init_process_group("gloo", store=store, rank=rank, world_size=RANKS, timeout=patience)
    for scenario in SCENARIOS:
        scenario(rank)
    dist.destroy_process_group()
    print(*(scenario.__name__ for scenario in SCENARIOS))
