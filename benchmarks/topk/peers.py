"""The public top-k kernels that the race times, one adapter each.

An adapter takes a case and whether the sorted contract is wanted. It does its setup (plans,
length tensors, workspaces), which is not timed, and returns a Runner, or None when the peer
does not serve that case. A runner allocates its outputs on every call, as torch.topk does.
Peers are imported inside their adapters, so a missing one costs only its own column.
"""

import functools
import importlib.util
import os
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import torch
from torch import Tensor

from benchmarks.topk.cases import DTYPES, Case

Output = tuple[Any, Tensor]  # values (None from index-only peers), indices
FLASHINFER_LONGEST = 1 << 21  # its CUB limit; its multi-block kernel hangs on a row of 2^24


@dataclass(frozen=True)
class Runner:
    call: Callable[[Tensor], Output]
    completed: bool = False  # torch ops were added to meet the sorted contract


Adapter = Callable[[Case, bool], Runner | None]


@dataclass(frozen=True)
class Peer:
    package: str
    adapter: Adapter
    builders: int = 1  # processes that share its cases while kernels compile
    inexact: tuple[str, ...] = ()  # dtypes that it gets wrong by design

    @property
    def installed(self) -> bool:
        return importlib.util.find_spec(self.package) is not None


def from_unsorted(call: Callable[[Tensor], Output], case: Case, sort: bool) -> Runner:
    """`call` as it is, or followed by the gather, sort and widening that it lacks."""

    def completed(x: Tensor) -> Output:
        values, indices = call(x)
        values = x.gather(1, indices) if values is None else values
        values, order = values.sort(dim=1, descending=True)
        return values[:, : case.k], indices.gather(1, order[:, : case.k]).long()

    return Runner(completed, True) if sort else Runner(call)


def from_sorted_int32(call: Callable[[Tensor], Output], sort: bool) -> Runner:
    """`call` as it is, or with its indices widened to int64."""

    def completed(x: Tensor) -> Output:
        values, indices = call(x)
        return values, indices.long()

    return Runner(completed, True) if sort else Runner(call)


def per_row(case: Case, value: int) -> Tensor:
    return torch.full((case.rows,), value, dtype=torch.int32, device="cuda")


def indices_only(launch: Callable[[Tensor, Tensor], object], case: Case, sort: bool) -> Runner:
    """A kernel that writes unsorted int32 indices into a buffer: `launch(x, out)`."""

    def call(x: Tensor) -> Output:
        out = x.new_empty((case.rows, case.k), dtype=torch.int32)
        launch(x, out)
        return None, out

    return from_unsorted(call, case, sort)


def torch_like(module: str, case: Case, sort: bool, **options: Any) -> Runner:
    """A module's `topk` with torch.topk's signature: PyTorch's, or this library's."""
    topk = importlib.import_module(module).topk
    return Runner(lambda x: topk(x, case.k, sorted=sort, **options))


def flashinfer(algo: str | None, case: Case, sort: bool) -> Runner | None:
    """flashinfer.top_k with its own dispatch (None) or with one backend forced."""
    if case.k > 2048 if algo == "filtered" else case.n > FLASHINFER_LONGEST:
        return None
    if algo:
        os.environ["FLASHINFER_TOPK_ALGO"] = algo  # each peer has a process of its own
    from flashinfer.topk import top_k

    if algo == "cub":  # sorted=True would leave this backend
        return from_unsorted(lambda x: top_k(x, case.k), case, sort)
    return Runner(lambda x: top_k(x, case.k, sorted=sort))


def flashinfer_deterministic(case: Case, sort: bool) -> Runner | None:
    """Sorts in its own kernel. This is also what SGLang's sampler calls (radix_topk)."""
    if not sort or case.n > FLASHINFER_LONGEST:
        return None
    from flashinfer.topk import top_k

    return Runner(lambda x: top_k(x, case.k, sorted=True, deterministic=True))


def flashinfer_clusters(case: Case, sort: bool) -> Runner | None:
    """The thread-block-cluster kernel, which top_k itself picks only on Blackwell."""
    if case.row_bytes % 16:
        return None
    from flashinfer.topk import topk_clusters_exact

    def call(x: Tensor) -> Output:
        indices, values = topk_clusters_exact(x, case.k, True, torch.int64)
        return values, indices

    return from_unsorted(call, case, sort)


def flashinfer_sampled(case: Case, sort: bool) -> Runner | None:
    """The Hopper sampled-threshold kernel behind top_k_ragged_transform."""
    if case.dtype != "fp32" or case.k != 512 or case.row_bytes % 16:
        return None
    from flashinfer.topk_varlen.kernels.sampled_topk_sm90 import run

    zeros, lengths = per_row(case, 0), per_row(case, case.n)
    return indices_only(lambda x, out: run(x, zeros, lengths, zeros, out), case, sort)


def flashinfer_gvr2(case: Case, sort: bool, lengths: Tensor | None = None) -> Runner | None:
    """GVR V2 without hints. Its public API admits only Blackwell and k of 512, 1024 or 2048."""
    if case.dtype != "fp32" or case.row_bytes % 16 or not 1024 <= case.n <= 1 << 20:
        return None
    from flashinfer.topk_varlen.kernels.gvr2_topk_host import run_varlen

    lengths = per_row(case, case.n) if lengths is None else lengths
    return indices_only(
        lambda x, out: run_varlen(x, None, lengths, out, top_k=case.k, max_seq_len=case.n),
        case,
        sort,
    )


def sglang_v2(
    case: Case, sort: bool, lengths: Tensor | None = None, ragged: bool = False
) -> Runner | None:
    """The DeepSeek-V4 indexer kernel; only its ragged (one block a row) entry takes bf16."""
    if case.k > 2048 or case.row_bytes % 16:
        return None
    from sglang.kernels.ops.attention.dsv4 import topk

    zeros, lengths = per_row(case, 0), per_row(case, case.n) if lengths is None else lengths
    plan = topk.plan_topk_v2(lengths) if case.dtype == "fp32" and not ragged else None

    def launch(x: Tensor, out: Tensor) -> None:
        if plan is None:
            topk.topk_transform_ragged_v2(x, lengths, out_offsets=zeros, out_indices=out)
        else:
            topk.topk_transform_paged_v2(x, lengths, None, out, 1, plan)

    return indices_only(launch, case, sort)


def sglang_bf16_small(case: Case, sort: bool) -> Runner | None:
    """The short-row bf16 kernel; one page that spans the row makes its transform the identity."""
    if case.dtype != "bf16" or case.n > 16384 or case.k > 2048 or case.row_bytes % 16:
        return None
    from sglang.kernels.ops.attention.dsv4.topk import topk_transform_bf16_small as topk

    pages, lengths = per_row(case, 0).view(-1, 1), per_row(case, case.n)
    return indices_only(lambda x, out: topk(x, lengths, pages, out, 16384), case, sort)


def sglang_deep_select(case: Case, sort: bool) -> Runner | None:
    """DeepSelect. Its output rows must be multiples of 32 bytes; it sorts only fp32."""
    if case.k > 4096 or case.n >= 1 << 23 or case.row_bytes % 128 or (not sort and case.k % 4):
        return None
    from sglang.kernels.ops.attention.deep_select import topk

    if not sort:
        kind = torch.int64 if case.k % 8 else torch.int32
        return Runner(lambda x: topk(x, case.k, indices_type=kind))
    k = case.k + -case.k % (32 // DTYPES[case.dtype].itemsize)
    wide = functools.partial(topk, topk=k, return_value=True, indices_type=torch.int64)
    if case.dtype == "bf16":
        return from_unsorted(wide, case, sort)

    def sliced(x: Tensor) -> Output:
        values, indices = wide(x, sorted=True)
        return values[:, : case.k], indices[:, : case.k]

    return Runner(sliced, True) if k > case.k else Runner(lambda x: wide(x, sorted=True))


def sglang_gate(case: Case, sort: bool) -> Runner | None:
    """The Triton streaming bitonic kernel for expert routing."""
    if case.k > 32 or case.n >= 1 << 15:
        return None
    from sglang.kernels.ops.moe.gate_topk import gate_topk

    return from_sorted_int32(lambda x: gate_topk(x, case.k), sort)


def quack(case: Case, sort: bool) -> Runner | None:
    """A CuTe DSL bitonic kernel. It packs the index into the low bits of an fp32 mantissa."""
    if case.n > 4096 or case.k > 128 or case.n.bit_count() > 1 or case.k.bit_count() > 1:
        return None
    if case.k * DTYPES[case.dtype].itemsize % 16:
        return None
    from quack.topk import topk

    return from_sorted_int32(lambda x: topk(x, case.k), sort)


PEERS = {
    "torch": Peer("torch", functools.partial(torch_like, "torch")),
    "flashinfer": Peer("flashinfer", functools.partial(flashinfer, None)),
    "flashinfer-cub": Peer("flashinfer", functools.partial(flashinfer, "cub")),
    "flashinfer-filtered": Peer("flashinfer", functools.partial(flashinfer, "filtered")),
    "flashinfer-multi_cta": Peer("flashinfer", functools.partial(flashinfer, "multi_cta")),
    "flashinfer-det": Peer("flashinfer", flashinfer_deterministic),
    "flashinfer-clusters": Peer("flashinfer", flashinfer_clusters),
    "flashinfer-sampled": Peer("flashinfer", flashinfer_sampled),
    "flashinfer-gvr2": Peer("flashinfer", flashinfer_gvr2, builders=5),
    "sglang-v2": Peer("sglang", sglang_v2, builders=2),
    "sglang-bf16small": Peer("sglang", sglang_bf16_small),
    "sglang-deepselect": Peer("sglang", sglang_deep_select, builders=6),
    "sglang-gate": Peer("sglang", sglang_gate, builders=2),
    "quack": Peer("quack", quack, builders=4, inexact=("fp32",)),
}
