"""Top-k along a dimension that is split over `torch.distributed` ranks.

A winner of the whole is a winner of its own shard, so each rank sends only its k best.
"""

import zlib

import torch
import torch.distributed as dist
from torch import Tensor

from course_lib.topk.api import TopK, topk
from course_lib.topk.arguments import check_dim, check_dtype, check_k, check_types, result_shape
from course_lib.topk.keys import bits_of
from course_lib.topk.rows import without_autocast

REFUSED = -1  # in place of a length, from a rank whose own arguments are wrong


def topk_sharded(
    shard: Tensor,
    k: int,
    group: "dist.ProcessGroup | None" = None,
    *,
    dim: int = -1,
    largest: bool = True,
) -> TopK:
    """`topk` of all ranks' shards, joined along `dim` in rank order. Every rank gets the answer.

    Shards may differ in length, and be shorter than k or empty. Indices count along the whole.
    A gradient of the values flows to the winners in this rank's own shard.
    """
    rank = dist.get_rank(group)
    if rank < 0:
        raise ValueError("this process is not a member of the group")
    try:
        k, dim = check_types(shard, k, dim, largest, True)
        if shard.ndim == 0:
            raise ValueError("a 0-d tensor has no dimension to split over ranks")
        dim = check_dim(shard, dim)
    except (TypeError, ValueError, IndexError, NotImplementedError):
        _exchange(REFUSED, 0, shard, group)  # or the other ranks would wait for this one
        raise
    lengths = _lengths(shard, k, dim, largest, group)
    check_k(k, sum(lengths))
    check_dtype(shard)

    counts = [min(k, length) for length in lengths]
    own = topk(shard, counts[rank], dim, largest)
    values = _from_every_rank(own.values.detach(), counts, dim, group)
    values[rank] = own.values
    indices = _from_every_rank(own.indices + sum(lengths[:rank]), counts, dim, group)

    # Equal candidates stand in the order of their indices, so the lowest still wins a tie.
    with without_autocast(shard):
        best, places = topk(torch.cat(values, dim), k, dim, largest)
    return TopK((best, torch.cat(indices, dim).gather(dim, places)))


def _lengths(
    shard: Tensor, k: int, dim: int, largest: bool, group: "dist.ProcessGroup | None"
) -> list[int]:
    """Each rank's length along `dim`. If the calls differ otherwise, every rank raises."""
    others = [size for axis, size in enumerate(shard.shape) if axis != dim]
    call = f"k={k}, dim={dim}, largest={largest}, {shard.dtype}, other sizes {others}"
    lengths, calls = _exchange(shard.shape[dim], zlib.crc32(call.encode()), shard, group)
    if refused := [rank for rank, length in enumerate(lengths) if length == REFUSED]:
        raise ValueError(f"ranks {refused} passed a bad argument, and have raised its error")
    if differing := [rank for rank, other in enumerate(calls) if other != calls[0]]:
        raise ValueError(f"ranks {differing} disagree with rank 0; this rank passed {call}")
    return list(lengths)


def _exchange(
    length: int, call: int, shard: object, group: "dist.ProcessGroup | None"
) -> list[list[int]]:
    """Every rank's `length`, and every rank's `call`."""
    own = torch.tensor([length, call], device=shard.device if isinstance(shard, Tensor) else None)
    headers = [torch.empty_like(own) for _ in range(dist.get_world_size(group))]
    dist.all_gather(headers, own, group)
    return torch.stack(headers).T.tolist()


def _from_every_rank(
    own: Tensor, counts: list[int], dim: int, group: "dist.ProcessGroup | None"
) -> list[Tensor]:
    """Each rank's tensor, whose length along `dim` is in `counts`.

    They travel as bytes, which every backend carries, and padded to one length. The padding is
    cut off on arrival, since no value is sure to lose.
    """
    padded = own.new_zeros(result_shape(own, max(counts), dim))
    bits_of(padded).narrow(dim, 0, own.shape[dim]).copy_(bits_of(own))
    received = [torch.empty_like(padded) for _ in counts]
    if padded.numel() > 0:
        *buffers, sent = (tensor.view(-1).view(torch.uint8) for tensor in (*received, padded))
        dist.all_gather(buffers, sent, group)
    return [part.narrow(dim, 0, count) for part, count in zip(received, counts, strict=True)]
