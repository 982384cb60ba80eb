"""The calls that the suites beyond the race measure."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import torch
from torch import Tensor

from course_lib.examples import gpt2
from course_lib.teaching.hard_inputs import lay_out, make

VOCABULARY = 50257  # GPT-2's


@dataclass(frozen=True)
class Trial:
    group: str  # trials that are summarised together
    rows: int
    n: int
    k: int
    dtype: torch.dtype = torch.float32
    kind: str = "normal"
    layout: str = "contiguous"
    sorted: bool = True
    largest: bool = True

    @property
    def name(self) -> str:
        words = [f"{self.rows}x{self.n}k{self.k}", str(self.dtype).removeprefix("torch.")]
        words += [word for word in (self.kind, self.layout) if word not in ("normal", "contiguous")]
        words += ["unsorted"] * (not self.sorted) + ["smallest"] * (not self.largest)
        return " ".join(words)

    @property
    def dim(self) -> int:
        return 0 if self.layout == "dim_0" else 1

    def input(self, device: str = "cuda") -> Tensor:
        if self.kind == "gpt2":
            logits = gpt2.logits()[:, : self.n].to(device, self.dtype)
            return logits[torch.arange(self.rows) % len(logits)]
        if self.kind == "similarities":
            return similarities(self.rows, self.n, device).to(self.dtype)
        rows = make(self.kind, self.rows, self.n, self.dtype, k=self.k, device=device)
        return rows.T.contiguous() if self.layout == "dim_0" else lay_out(self.layout, rows)

    def call(self, topk: Callable[..., Any], **options: Any) -> Callable[[Tensor], Any]:
        k, dim, largest, sorted = self.k, self.dim, self.largest, self.sorted
        return lambda x: topk(x, k, dim, largest, sorted, **options)


def similarities(queries: int, items: int, device: str) -> Tensor:
    """Cosines between made-up embeddings. Items come topic by topic, as in a real collection."""
    torch.manual_seed(0)
    topics = torch.randn(16, 32, device=device)

    def embeddings(count: int) -> Tensor:
        centres = topics[torch.arange(count, device=device) * len(topics) // count]
        return torch.nn.functional.normalize(centres + torch.randn_like(centres))

    return embeddings(queries) @ embeddings(items).T


def in_both_dtypes(trials: list[Trial]) -> list[Trial]:
    return trials + [replace(trial, dtype=torch.bfloat16) for trial in trials]


# One shape from each regime: routing, mid-sized rows, few and many long rows, an indexer.
REGIMES = [(16384, 256, 8), (2048, 4096, 64), (4, VOCABULARY, 50), (256, VOCABULARY, 40)]
REGIMES += [(128, 32768, 2048), (8, 1_000_000, 100)]


def sweep() -> list[Trial]:
    def by_length(group: str, extra: int) -> list[Trial]:
        lengths = [(1 << power) + extra for power in range(5, 25)]
        return [Trial(group, max(1, (1 << 24) // n), n, min(32, n // 8)) for n in lengths]

    counts = [1, 2, 4, 8, 16, 32, 48, 64, 100, 133, 200, 265, 512]
    ks = [1, 5, 16, 65, 256, 1000, 2048, 4096, 4097, 8192, 12_000, 16_383]
    return [
        *in_both_dtypes(by_length("N, a power of two", 0)),
        *by_length("N, one more", 1),
        *(Trial("rows, of 128,256", rows, 128256, 50) for rows in counts),
        *(Trial("rows, of 4,096", 4**power, 4096, 64) for power in range(7)),
        *(Trial("k, of 16,384", 512, 16384, k) for k in ks),
        *(Trial("k, of 1,000,000", 8, 1_000_000, k) for k in (*ks, 30_000, 60_000, 100_000)),
    ]


def of_kinds(*kinds: str) -> list[Trial]:
    shapes = [*REGIMES, (4, 65536, 2048), (2048, 8192, 512)]  # a large k feels the data most
    trials = [Trial(kind, *shape, kind=kind) for shape in shapes for kind in ("normal", *kinds)]
    return in_both_dtypes([t for t in trials if t.kind != "gpt2" or t.n <= VOCABULARY])


def scores() -> list[Trial]:
    return of_kinds("gpt2", "softmax", "similarities", "masked", "masked_tail", "relu")


def adversarial() -> list[Trial]:
    kinds = "ascending descending constant clustered three_finite side_by_side stride_256 nan_heavy"
    return of_kinds(*kinds.split(), "few_values")


def very_large_k() -> list[Trial]:
    """Hard rows where the CuTe kernels come close to handing over to Triton."""
    shapes = [(512, 16384, 5000), (128, 262144, 16_000), (1, 128256, 8000), (8, 1_000_000, 16_000)]
    return in_both_dtypes(
        [
            Trial(f"k over 4,096, {kind}", *shape, kind=kind, sorted=flag)
            for kind in ("normal", "ascending", "constant", "clustered", "few_values")
            for shape in shapes
            for flag in (True, False)
        ]
    )


def others() -> list[Trial]:
    shapes = [(16384, 256, 8), (1024, 4096, 64), (16, 131072, 50)]
    layouts = ["dim_0", "column_major", "every_other", "offset_by_one", "padded_rows"]
    dtypes = [torch.float16, torch.float64, torch.uint8, torch.int16, torch.int32, torch.int64]
    near_n = [(16384, 64), (2048, 1024), (256, 8192), (16, 131072), (1, 1 << 21)]
    near_n += [(1024, 50_000), (1, 1 << 24)]
    many_winners = [
        (128, 2048, 2047),
        (1024, 4096, 4095),
        (1024, 8192, 4096),
        (16, 1 << 20, 1 << 18),
    ]
    return [
        *(Trial(layout, *shape, layout=layout) for layout in layouts for shape in shapes),
        *(Trial(str(dtype), *shape, dtype) for dtype in dtypes for shape in shapes),
        *(Trial("dim_0, large k", 1024, 30_000, k, layout="dim_0") for k in (1250, 7500)),
        Trial("dim_0, large k", 16, 1 << 20, 35_000, layout="dim_0"),
        Trial("dim_0, large k", 6496, 2208, 1850, torch.uint8, layout="dim_0", sorted=False),
        Trial("large k, integers", 1024, 50_001, 10_000, torch.int8, sorted=False),
        Trial("tied", 16, 1 << 20, 1 << 16, torch.int64, kind="few_values", sorted=False),
        *very_large_k(),
        *(Trial("smallest", *shape, largest=False) for shape in shapes),
        *(Trial("k near N", rows, n, k) for rows, n in near_n for k in (n // 2, n - 1)),
        *(
            Trial("k near N, unsorted", rows, n, k, sorted=False)
            for rows, n in near_n
            for k in (n // 2, n - 1)
        ),
        *(
            Trial("large k, integers", *shape, dtype, sorted=flag)
            for dtype in (torch.uint8, torch.int16, torch.int64)
            for shape in many_winners
            for flag in (True, False)
        ),
    ]


def small() -> list[Trial]:
    shapes = [(1, 64, 4), (64, 256, 8), (8, 4096, 64), (1, VOCABULARY, 50)]
    trials = [Trial("small", *shape) for shape in shapes] + [
        Trial("small", 64, 256, 8, torch.int32),
        Trial("small", 16, 1024, 64, torch.uint8),
        Trial("small", 1, 4096, 64, torch.uint8),
        Trial("small", 16, 1024, 64, layout="dim_0"),
        Trial("small", 16, 1024, 1000, torch.int16),
        Trial("small", 1, 2048, 1024, torch.int16),
        Trial("small", 1, 8192, 32, torch.int64),
        Trial("small", 1, 20_000, 10_000, torch.float64),
    ]
    return [replace(trial, sorted=flag) for trial in trials for flag in (True, False)]


def one_of_each() -> list[Trial]:
    return [Trial("regimes", *shape) for shape in REGIMES]


def first_calls() -> list[Trial]:
    """The CuTe kernels, and the Triton calls with the most or the largest kernels to compile."""
    return [
        *one_of_each(),
        Trial("others", 1, 1 << 24, 100),
        Trial("others", 8, 1_000_000, 16_000),
        Trial("others", 4, VOCABULARY, 50, torch.int32),
        Trial("others", 1, 1 << 24, 100, torch.int32),
        Trial("others", 4, 256, 32, torch.int64),
        Trial("others", 256, 8192, 4096, torch.int16),
        Trial("others", 4, 1 << 22, 30_000, torch.float64),
    ]


def memory() -> list[Trial]:
    return [
        *in_both_dtypes(one_of_each()),
        Trial("others", 1, 1 << 24, 100, kind="constant"),
        Trial("others", 64, 262144, 1024, layout="dim_0"),
        Trial("others", 64, 262144, 16, torch.uint8),
        Trial("others", 16, 131072, 65536),
        Trial("others", 1, 1 << 24, 1 << 23),
    ]


def on_the_cpu() -> list[Trial]:
    shapes = [(16384, 64, 8), (512, 4096, 64), (32, VOCABULARY, 50), (1, 1 << 22, 100)]
    return in_both_dtypes([Trial("cpu", *shape) for shape in [*shapes, (64, 8192, 4096)]])


def ragged() -> list[Trial]:
    """`rows` tensors, of up to `n` elements."""
    return in_both_dtypes([Trial("ragged", 64, 50_000, 32)])
