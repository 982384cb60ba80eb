"""What lesson 21's checks try: odd lengths, huge logits, masks, and rows with gaps between them."""

import math
from collections.abc import Iterator
from typing import Any

from course_lib.examples.softmax.summaries import Summary
from course_lib.teaching.cute_checks import Output, same_tensors

Cases = Iterator[tuple[Any, ...]]
NOTHING = (-math.inf, 0.0)


def pairs_of_summaries() -> Cases:
    summaries = [(2.0, 1.5), (5.0, 1.25), (-3.5, 4.0), (0.0, 3.0), (-2000.0, 1.5), (2000.0, 7.0)]
    summaries += [(2001.0, 2.0), NOTHING]
    return ((a, b) for a in summaries for b in summaries)


def same_summary(expected: Summary, actual: Any) -> bool:
    is_pair = isinstance(actual, tuple | list) and len(actual) == 2
    return is_pair and all(map(math.isclose, expected, actual))


def noise(*shape: int, seed: int = 0) -> Any:
    import torch

    return torch.randn(shape, generator=torch.Generator().manual_seed(sum(shape) + seed))


def hard_logits(length: int, dtype: str = "float32") -> Any:
    """Six rows, each with a difficulty of its own. They start unaligned, and have gaps between."""
    import torch

    x = (2 * noise(6, length + 6)).to(getattr(torch, dtype))[:, 1 : length + 1]
    x[0] += 200  # exp overflows
    x[1] -= 200  # exp gives 0, and padding with 0 would win
    x[2, : length - 2] = -math.inf  # nothing but masks until the very end
    x[3, 1::3] = x[3, length // 2 + 1 :] = -math.inf
    x[4] += torch.linspace(0, 12, length)  # the maximum keeps rising
    x[5, 2 * length // 3] = 30_000  # only the row's true maximum will do as a shift
    return x


def by_torch(x: Any, *_: Any) -> Any:
    return x.double().softmax(1).to(x.dtype)


def _within(expected: Any, actual: Any, relative: float, absolute: float) -> bool:
    """`same_tensors`, once every element that is near enough has been forgiven."""
    import torch

    alike = isinstance(actual, torch.Tensor) and actual.dtype == expected.dtype
    if alike and actual.shape == expected.shape:
        relative += 1.5 * torch.finfo(expected.dtype).eps
        near = actual.double().isclose(expected.double(), relative, absolute)
        expected = actual.where(near, expected)
    return same_tensors(expected, actual)


def same_probabilities(expected: Any, actual: Any) -> bool:
    """A long row's probabilities are all tiny, so each is held to a share of itself."""
    return _within(expected, actual, 2e-4, 1e-12)


def same_norms(expected: Any, actual: Any) -> bool:
    """A float32 mean near 1,000 is good to about four decimals, however it is added up."""
    return _within(expected, actual, 1e-3, 3e-3)


def short_rows() -> Cases:
    yield (noise(2, 5),)
    yield (hard_logits(7),)
    yield (noise(7, 3).T,)
    yield (noise(3, 1),)
    yield (noise(2, 300),)
    yield (hard_logits(1025),)
    yield (hard_logits(1025, "bfloat16"),)
    yield (noise(1, 5000),)
    yield (noise(1, 20_001),)


def long_rows() -> Cases:
    yield noise(2, 5), 256
    yield noise(2, 600), 256
    yield hard_logits(7), 256
    yield hard_logits(1025), 256


def rows_for_registers() -> Cases:
    for x in (noise(3, 5), hard_logits(5), hard_logits(1025), hard_logits(1025, "bfloat16")):
        yield x, Output(tuple(x.shape), x.dtype)
    yield hard_logits(8192)[3:], Output((3, 8192))


def rows_too_long_to_hold() -> Cases:
    for x in (noise(2, 5), hard_logits(301), hard_logits(20_001)):
        yield x, Output(tuple(x.shape))


def norm_rows() -> Cases:
    """Besides ordinary rows: a large mean, a variance near the epsilon, and none at all."""
    import torch

    for length, dtype in ((5, "float32"), (1025, "float32"), (1025, "bfloat16"), (8192, "float32")):
        x = noise(4, length + 6).to(getattr(torch, dtype))[:, 1 : length + 1]
        x[0] += 1000
        x[1] *= 0.003
        x[2] = 0
        weight, bias = (noise(length, seed=seed).to(x.dtype) for seed in (1, 2))
        yield x, weight, bias, Output((4, length), dtype)


def normed(x: Any, weight: Any, bias: Any, _: Output) -> Any:
    import torch

    return torch.layer_norm(x.double(), x.shape[1:], weight.double(), bias.double()).to(x.dtype)


def after_other_calls(launch: Any, x: Any, *rest: Any) -> Any:
    """Call a function on short float32 rows and on two of the case's, for free, and then on all."""
    launch(noise(2, 5), *(noise(5) for _ in rest[:-1]), Output((2, 5)), warm_up=True)
    launch(x[:2], *rest[:-1], Output((2, x.shape[1]), x.dtype), warm_up=True)
    return launch(x, *rest)


def one_pass(x: Any, *_: Any) -> int:
    """The sectors of one pass, with some to spare for unaligned requests and a ragged end."""
    requests = -(-x.shape[1] // 32)
    return int(len(x) * (requests * (x.element_size() + 1.5) + 32))


def gradients() -> Cases:
    yield noise(2, 5), noise(2, 5, seed=1)
    yield hard_logits(7), noise(7, 6).T
    yield noise(3, 7), noise(1, 7).expand(3, 7)
    yield noise(2, 300), noise(2, 300, seed=1)
    yield hard_logits(1025), noise(6, 1025) + 1
    for length in (5000, 20_001):
        yield noise(1, length), noise(1, length, seed=1)


def there_and_back(function: Any, x: Any, dy: Any) -> tuple[Any, Any]:
    """The result and the gradient, with a second forward call in between, as in a real model."""
    import torch

    x = x.detach().requires_grad_()
    y = function.apply(x)
    function.apply(torch.zeros(2, 5, device=x.device, requires_grad=True))
    return y.detach(), torch.autograd.grad(y, x, dy)[0]


def there_and_back_by_torch(x: Any, dy: Any) -> tuple[Any, Any]:
    import torch

    x = x.detach().requires_grad_()
    y = by_torch(x)
    return y.detach(), torch.autograd.grad(y, x, dy)[0]


def same_gradients(expected: Any, actual: Any) -> bool:
    return same_probabilities(expected[0], actual[0]) and _within(
        expected[1], actual[1], 1e-3, 1e-6
    )
