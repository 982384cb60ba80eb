"""Top-k of many 1-D tensors in one launch: a block for each, found through a descriptor list."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import torch
import triton
import triton.language as tl
from torch import Tensor

from course_lib.interop.descriptors import IndexOverflowError
from course_lib.interop.lists import TensorInfoList
from course_lib.interop.triton_lists import PackedInfos, pick
from course_lib.topk.triton_backend import radix
from course_lib.topk.triton_backend.network import best_indices
from course_lib.topk.triton_backend.output import Output, write_ranked
from course_lib.topk.triton_backend.rows import View, load_keys
from course_lib.topk.triton_backend.schedule import OPTIONS
from course_lib.topk.triton_helpers import store_best

PER_LAUNCH = 64
LARGEST_K = 2048
TILE = 8192

_variants: dict[tuple[object, ...], Any] = {}


@triton.jit
def stream_best(
    data: tl.tensor, view: View, k: tl.tensor, row: tl.tensor, winners: tl.tensor,
    TILE: tl.constexpr,
) -> None:  # fmt: skip
    """Select from a row of any length: each tile is the best k so far, then unseen elements."""
    position = tl.arange(0, TILE)
    index, start = position, 0
    while (start == 0) | (start + k < view.n):
        store_best(load_keys(data, view, row, index), index, k, winners)
        tl.debug_barrier()  # threads now read what other threads stored
        start += TILE - k
        kept = tl.load(winners + position, position < k).to(tl.int32)
        index = tl.where(position < k, kept, start + position)


@triton.jit
def rank_in_place(
    data: tl.tensor, view: View, k: tl.tensor, row: tl.tensor, out: Output,
    K: tl.constexpr, THREADS: tl.constexpr,
) -> None:  # fmt: skip
    """Report the chosen elements best first, over the list that chose them."""
    index = best_indices(data, view, k, row, 0, K, K, THREADS)
    tl.debug_barrier()  # every thread has read the list before any overwrites it
    rank = tl.arange(0, K)[None, :]
    write_ranked(data, view, k, out, row, rank, index, rank < k)


@triton.jit(do_not_specialize=["k"])
def ragged_kernel(
    infos: PackedInfos, k: tl.tensor, out: Output,
    LARGEST: tl.constexpr, TILE: tl.constexpr, K: tl.constexpr, THREADS: tl.constexpr,
) -> None:  # fmt: skip
    data, sizes, strides = pick(infos, tl.program_id(0))
    row, n, step = tl.program_id(0).to(tl.int64), sizes[0], strides[0]
    # The views are built in the calls, because a variable would turn their constants into tensors.
    stream_best(
        data, View(n, step, (), (0,), None, 1, LARGEST, tl.int32), k, row,
        out.indices + row * k, TILE,
    )  # fmt: skip
    rank_in_place(
        data, View(n, step, (), (0,), out.indices, 1, LARGEST, tl.int32), k, row, out, K, THREADS
    )


def launch(
    tensors: Sequence[Tensor], k: int, largest: bool, values: Tensor, indices: Tensor
) -> None:
    """Fill row i of `values` and `indices` from tensor i, which has k to 2^30 elements.

    Both outputs are contiguous, and start on a 16-byte boundary.
    """
    try:
        infos = TensorInfoList(tensors, PER_LAUNCH)
    except IndexOverflowError:  # a column of a huge matrix, say
        infos = TensorInfoList(tensors, PER_LAUNCH, index_dtype=torch.int64)
    kept = min(size for size in (32, 256, LARGEST_K) if size >= k)
    out, warps = Output(values, indices, step=1), radix.warps_for(TILE)
    arguments = (infos.for_triton(), k, out, largest, TILE, kept, 32 * warps)
    variant = (values.device, infos.type, largest, kept)
    if compiled := _variants.get(variant):  # spares Triton a look at each of the list's words
        compiled[(len(tensors), 1, 1)](*arguments)
        return
    compiled = ragged_kernel[(len(tensors),)](*arguments, num_warps=warps, **OPTIONS)
    if values.is_cuda and not triton.knobs.runtime.interpret:
        _variants[variant] = compiled
