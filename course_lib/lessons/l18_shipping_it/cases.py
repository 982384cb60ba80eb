"""What the checks of lesson 18 try, and how they tell a right answer."""

import itertools
import random
from collections.abc import Iterator
from typing import Any

from course_lib.teaching.checking.runner import Failed

Sizes = tuple[int, ...]


def layouts() -> Iterator[tuple[Sizes, Sizes]]:
    """Row-major layouts of rising rank: as they are, with gaps, and with one stride disturbed."""
    rng = random.Random(0)
    for rank, _ in itertools.product((1, 2, 3, 4), range(60)):
        shape = tuple(rng.choice([1, 2, 3, 5]) for _ in range(rank))
        strides, step = [1] * rank, shape[-1] + rng.choice([0, 0, 3, -shape[-1]])
        for axis in reversed(range(rank - 1)):
            strides[axis], step = step, step * shape[axis]
        if rng.random() < 0.6:
            strides[rng.randrange(rank)] = rng.choice([0, 1, 2, 7, 40])
        yield shape, tuple(strides)


def row_stride_by_listing(shape: Sizes, strides: Sizes) -> int | None:
    """The definition: list every element's offset, and see whether one row stride gives them."""
    points = itertools.product(*map(range, shape))
    offsets = [sum(c * step for c, step in zip(point, strides, strict=True)) for point in points]
    n = shape[-1]
    r = offsets[n] if len(offsets) > n else n
    return r if all(offset == i // n * r + i % n for i, offset in enumerate(offsets)) else None


def scores(shape: Sizes, strides: Sizes) -> Any:
    """Distinct scores in that layout, starting inside their storage and with room after them."""
    import torch

    span = 1 + sum((n - 1) * step for n, step in zip(shape, strides, strict=True))
    size = 2 * span + torch.Size(shape).numel() + 3
    storage = torch.randperm(size, generator=torch.Generator().manual_seed(span))
    return storage.float().as_strided(shape, strides, 3)


def guard_cases() -> Iterator[tuple[Sizes, Sizes, int]]:
    tensors = [((), ()), ((3,), (1,)), ((3,), (2,)), ((2, 3), (3, 1)), ((2, 3), (1, 2))]
    tensors += [((2, 3), (5, 1)), ((2, 1, 3), (3, 3, 1)), ((1,), (1,)), ((1, 1), (1, 1))]
    for (shape, strides), dim in itertools.product(tensors, (-1, 0, 1, 2, -2, 3, -3, -4, 5)):
        yield shape, strides, dim


def guard_says(function: Any, shape: Sizes, strides: Sizes, dim: int) -> Any:
    return function(scores(shape, strides), dim)


def calls_on_views() -> Iterator[tuple[Sizes, Sizes, int, int]]:
    rng = random.Random(1)
    yield (2, 3), (5, 1), 2, -1
    yield (3, 2), (2, 1), 2, 0
    for shape, strides in itertools.islice(layouts(), 0, None, 3):
        last = len(shape) - 1
        axes, dim = list(range(last)), rng.randrange(len(shape))
        axes.insert(dim, last)  # the axis with the unit stride is often, not always, the one asked
        dim = rng.choice([dim, dim - len(shape), rng.randrange(len(shape))])
        shape, strides = (tuple(sizes[axis] for axis in axes) for sizes in (shape, strides))
        yield shape, strides, rng.randint(1, shape[dim]), dim


def answer_and_copies(function: Any, shape: Sizes, strides: Sizes, k: int, dim: int) -> Any:
    from course_lib.examples.shipping import strided_kernel

    input, copied = scores(shape, strides), []

    def kernel(rows: Any, k: int) -> Any:
        if rows.ndim != 2:
            raise Failed(f"The kernel takes 2-D rows, not shape {tuple(rows.shape)}.", kind="rank")
        in_place = rows.untyped_storage().data_ptr() == input.untyped_storage().data_ptr()
        copied.append(0 if in_place else rows.nbytes)
        return strided_kernel(rows, k)

    values, indices = function(kernel, input, k, dim)
    if len(copied) != 1:
        raise Failed(f"Call the kernel once, not {len(copied)} times.", kind="launches")
    return {"values": values.tolist(), "indices": indices.tolist(), "bytes copied": copied[0]}


def bytes_allowed(shape: Sizes, strides: Sizes, k: int, dim: int) -> int:
    moved = scores(shape, strides).movedim(dim, -1)
    return 0 if row_stride_by_listing(moved.shape, moved.stride()) is not None else moved.nbytes


CHANGES = (
    "values and address",
    "k",
    "largest",
    "number of rows",
    "shape, at the same strides and size",
    "strides",
    "row stride, between two views with gaps",
    "dtype",
    "dtype, at the same width",
    "device",
)


def shares_a_launcher(function: Any, what_differs: str) -> bool:
    import torch

    wide = torch.arange(64.0).view(8, 8)
    x = wide[:4, :6] if "gaps" in what_differs or "shape" in what_differs else wide[:4]
    others = [
        (x + 1, 2, True),
        (x, 3, True),
        (x, 2, False),
        (wide[:5], 2, True),
        (wide[:6, :4], 2, True),
        (x.T.contiguous().T, 2, True),
        (wide[::2, :6], 2, True),
        (x.half(), 2, True),
        (x.int(), 2, True),
        (x.to("meta"), 2, True),
    ]
    return function(*others[CHANGES.index(what_differs)]) in {function(x, 2, True)}


def shapes_k_and_dim() -> Iterator[tuple[Sizes, int, int]]:
    for shape in [(4,), (2, 4), (3, 3), (3, 2, 5)]:
        for dim in reversed(range(len(shape))):
            yield from ((shape, k, dim) for k in (2, 1, shape[dim], 0))


def gradient(function: Any, shape: Sizes, k: int, dim: int) -> Any:
    import torch

    noise = torch.rand(shape, generator=torch.Generator().manual_seed(k))
    indices = noise.argsort(dim).narrow(dim, 0, k)
    grad = torch.arange(indices.numel(), dtype=torch.float64).view(indices.shape) * 10 - 15
    result = function(grad, indices, torch.Size(shape), dim)
    if (result.dtype, result.shape) != (grad.dtype, shape):
        found = f"{result.dtype} of shape {tuple(result.shape)}"
        raise Failed(
            f"Expected {grad.dtype} of shape {shape}, not {found}.", kind=f"{result.dtype}"
        )
    return result.tolist()


def fake_cases() -> Iterator[tuple[Sizes, int, int, str]]:
    dtypes = itertools.cycle(["float32", "bfloat16", "int16"])
    for shape, k, dim in shapes_k_and_dim():
        yield from ((shape, k, axis, next(dtypes)) for axis in (dim, dim - len(shape)))
    yield (2, 4), 5, 1, "float32"
    yield (2, 4), 1, 2, "float32"


def descriptions(function: Any, shape: Sizes, k: int, dim: int, dtype: str) -> Any:
    import torch

    backwards = torch.empty(shape[::-1], dtype=getattr(torch, dtype), device="meta")
    results = function(backwards.permute(*reversed(range(len(shape)))), k, dim)
    return [
        f"{tuple(t.shape)} of {t.dtype} on {t.device}"
        + ", not contiguous" * (not t.is_contiguous())
        for t in results
    ]
