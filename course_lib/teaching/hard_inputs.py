"""Rows and memory layouts that have broken top-k kernels, at any size and on any device.

>>> make("three_finite", 1, 6).isfinite().sum()
tensor(3)
>>> lay_out("padded_rows", make("normal", 4, 10)).stride()
(13, 1)
"""

from collections.abc import Callable
from dataclasses import dataclass

import torch
from torch import Tensor

from course_lib.topk.keys import bits_of

__all__ = ["KINDS", "LAYOUTS", "lay_out", "make"]


@dataclass(frozen=True)
class Recipe:
    """What a kind of row is made from."""

    rows: int
    n: int
    k: int
    dtype: torch.dtype
    random: torch.Generator

    def normal(self) -> Tensor:
        wide = torch.float64 if self.dtype.itemsize == 8 else torch.float32
        shape, device = (self.rows, self.n), self.random.device
        return torch.randn(shape, dtype=wide, device=device, generator=self.random)

    def uniform(self) -> Tensor:
        return torch.rand(self.rows, self.n, device=self.random.device, generator=self.random)

    def full(self, value: float) -> Tensor:
        return torch.full((self.rows, self.n), value, device=self.random.device)

    def ramp(self) -> Tensor:
        return torch.linspace(-4, 4, self.n, device=self.random.device).repeat(self.rows, 1)

    def random_bits(self) -> Tensor:
        shape, device = (self.rows, self.n * self.dtype.itemsize), self.random.device
        octets = torch.randint(256, shape, dtype=torch.uint8, device=device, generator=self.random)
        return octets.view(self.dtype)

    def cast(self, scores: Tensor) -> Tensor:
        """`scores` in the wanted dtype. For integers, [-8, 8] is stretched over their range."""
        if scores.dtype == self.dtype or self.dtype.is_floating_point:
            return scores.to(self.dtype)
        info = torch.iinfo(self.dtype)
        middle, step = (info.min + info.max + 1) // 2, (info.max - info.min) / 16
        whole = (middle + step * scores.nan_to_num(8).clamp(-7.9, 7.9)).to(self.dtype)
        whole.masked_fill_(scores <= -8, info.min)
        return whole.masked_fill_((scores >= 8) | scores.isnan(), info.max)


def _winners_every(step: int, start: float = 0) -> Callable[[Recipe], Tensor]:
    """k clear winners `step` apart, as far as they fit, from the given fraction of the row on."""

    def rows(r: Recipe) -> Tensor:
        scores, first = r.normal() / 4, int(start * (r.n - r.k))
        scores[:, first::step][:, : r.k] += 5
        return scores

    return rows


def _three_finite(r: Recipe) -> Tensor:
    first = (r.uniform()[:, :1] * r.n).long()
    columns = (first + torch.arange(3, device=first.device) * max(r.n // 3, 1)) % r.n
    return r.full(-torch.inf).scatter(1, columns, 1.5)


def _near_ties(r: Recipe) -> Tensor:
    """Neighbouring numbers, which differ only in their lowest five bits."""
    base = bits_of(r.cast(r.full(3.0)))
    return (base + (32 * r.uniform()).to(base.dtype)).view(r.dtype)


def _tiny(r: Recipe) -> Tensor:
    """Subnormal numbers of both signs, which a flush to zero would turn into ties."""
    noise = bits_of(r.random_bits())
    return (noise & (torch.iinfo(noise.dtype).min | 7)).view(r.dtype)


def _nans(share: Callable[[Recipe], float]) -> Callable[[Recipe], Tensor]:
    """NaNs of both signs and many payloads, among as many infinities."""

    def rows(r: Recipe) -> Tensor:
        scores, lot = r.normal(), r.uniform()
        scores = r.cast(torch.where(lot < share(r), scores * torch.inf, scores))
        nans = bits_of(r.cast(r.full(torch.inf))) | bits_of(r.random_bits()) | 1
        return torch.where(lot > 1 - share(r), nans, bits_of(scores)).view(r.dtype)

    return rows


def _late_outlier(r: Recipe) -> Tensor:
    """One huge score stretches the winners' range, so that the rest share a histogram's bin."""
    scores = r.normal() / 1000
    scores[:, -1] = 6e4
    return scores


def _mixed(r: Recipe) -> Tensor:
    """Each row of another kind, so that rows which share a block take different paths."""
    kinds = [kind for kind in _KINDS if kind != "mixed"][::-1]
    bits = bits_of(r.random_bits())
    for first, kind in enumerate(kinds[: r.rows]):
        some = bits[first :: len(kinds)]
        part = Recipe(len(some), r.n, r.k, r.dtype, r.random)
        some.copy_(bits_of(part.cast(_KINDS[kind](part))))
    return bits.view(r.dtype)


_KINDS: dict[str, Callable[[Recipe], Tensor]] = {
    "normal": Recipe.normal,
    "ascending": Recipe.ramp,
    "descending": lambda r: -r.ramp(),
    "constant": lambda r: r.full(1.0),
    "lowest": lambda r: r.full(-torch.inf),  # the least integer, too
    "highest": lambda r: r.full(torch.inf),
    "all_nan": lambda r: r.full(torch.nan),
    "below_fp16": lambda r: -1e5 - 1e5 * r.uniform(),
    "clustered": lambda r: 1 + 0.245 * r.uniform(),
    "near_ties": _near_ties,
    "few_values": lambda r: r.normal().round(),
    "signed_zeros": lambda r: r.normal() * 0,
    "subnormal": _tiny,
    "relu": lambda r: r.normal().relu(),
    "sparse_relu": lambda r: r.normal().abs() * (r.uniform() < r.k / (2 * r.n)),  # zeros win too
    "softmax": lambda r: (4 * r.normal()).softmax(1),
    "masked": lambda r: r.normal().masked_fill(r.uniform() < 0.9, -torch.inf),
    "masked_tail": lambda r: r.normal().masked_fill(r.ramp() > -3, -torch.inf),
    "three_finite": _three_finite,
    "late_outlier": _late_outlier,
    "side_by_side": _winners_every(1, start=0.4),
    "at_the_end": _winners_every(1, start=1),
    "stride_32": _winners_every(32),
    "stride_256": _winners_every(256),
    "stride_4096": _winners_every(4096),
    "few_nans": _nans(lambda r: min(0.25, r.k / (3 * r.n))),
    "nan_heavy": _nans(lambda r: 0.4),
    "random_bits": Recipe.random_bits,
    "mixed": _mixed,
}
KINDS = tuple(_KINDS)


def make(
    kind: str,
    rows: int,
    n: int,
    dtype: torch.dtype = torch.float32,
    *,
    k: int = 8,
    largest: bool = True,
    device: torch.device | str = "cpu",
    seed: int = 0,
) -> Tensor:
    """A contiguous (rows, n) tensor of one of `KINDS`, the same for the same seed and device.

    Some kinds place about `k` winners. With `largest=False` the order is mirrored, so that the
    rows are just as hard for a search for the smallest.
    """
    if kind not in _KINDS:
        raise ValueError(f"kind must be one of {KINDS}, not {kind!r}")
    recipe = Recipe(rows, n, min(k, n), dtype, torch.Generator(device).manual_seed(seed))
    scores = recipe.cast(_KINDS[kind](recipe))
    if largest:
        return scores
    bits = bits_of(scores)
    return (bits ^ torch.iinfo(bits.dtype).min).view(dtype) if dtype.is_floating_point else ~bits


# For each layout of (m, n) rows: the first element's offset, the row stride, the column stride.
_LAYOUTS: dict[str, Callable[[int, int], tuple[int, int, int]]] = {
    "contiguous": lambda m, n: (0, n, 1),
    "offset_by_one": lambda m, n: (1, n, 1),
    "padded_rows": lambda m, n: (3, n + 3, 1),
    "aligned_rows": lambda m, n: (64, n + 64 - n % 64, 1),
    "every_other": lambda m, n: (1, 2 * n + 1, 2),
    "column_major": lambda m, n: (0, 1, m),
}
LAYOUTS = tuple(_LAYOUTS)


def lay_out(layout: str, rows: Tensor, largest: bool = True) -> Tensor:
    """The same (m, n) values in one of `LAYOUTS`, as a view amid neighbours that would win."""
    m, n = rows.shape
    offset, row_stride, column_stride = _LAYOUTS[layout](m, n)
    info = torch.finfo(rows.dtype) if rows.is_floating_point() else torch.iinfo(rows.dtype)
    span = offset + (m - 1) * row_stride + (n - 1) * column_stride + 1
    buffer = rows.new_full((span + 64,), info.max if largest else info.min)
    view = buffer.as_strided((m, n), (row_stride, column_stride), offset)
    bits_of(view).copy_(bits_of(rows))
    return view
