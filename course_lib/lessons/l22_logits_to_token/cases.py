"""What lesson 22's checks try, and how they tell a right answer."""

import math
from collections.abc import Iterator
from typing import Any

from course_lib.teaching.cute_checks import Output

Case = tuple[Any, ...]


def weighted_rows() -> Iterator[Case]:
    """Small whole weights and uniforms in eighths, so that many draws fall exactly on an edge."""
    import torch

    yield torch.tensor([[0.25, 0.75]]), torch.tensor([0.5])
    yield torch.tensor([[0.0, 1.0]]), torch.tensor([0.0])
    eighths = torch.arange(8) / 8
    for weights in ([0.5, 0, 0.25, 0.25], [2, 0, 0, 5, 1, 0], [0, 0, 3]):
        yield torch.tensor([weights] * 8, dtype=torch.float32), eighths
    yield torch.arange(24.0).view(8, 3), eighths


def winners_and_options(rows: int = 48) -> Iterator[Case]:
    """Rounding cannot matter: p and the uniform lie well inside a token's stretch, or are exact."""
    import torch

    seeded = torch.Generator().manual_seed(22)
    values = torch.randn(rows, 32, generator=seeded).sort(descending=True).values
    values += torch.tensor([0.0, -120.0, 95.0]).repeat(rows // 3)[:, None]  # GPT-2's are near -100
    values[5::6, 20:] = -math.inf  # a short window's padding
    values[4::8] = values[4::8, :1]  # all tied
    values[2, 1:], values[3, 1:] = -math.inf, values[3, 1:] - 300  # one token has all the mass
    temperatures = 0.6 + 1.4 * torch.rand(rows, generator=seeded)
    running = (values.double() / temperatures[:, None]).softmax(1).cumsum(1)
    middles = running - running.diff(prepend=running[:, :1] * 0) / 2
    last = torch.randint(0, 20, (rows, 1), generator=seeded)
    last[2:4] = 0
    top_ps, kept = middles.gather(1, last)[:, 0], running.gather(1, last)[:, 0]
    top_ps[::4], kept[::4] = 1, 1
    drawn = (torch.rand(rows, 1, generator=seeded) * (last + 1)).long()
    drawn[1::4], drawn[4] = last[1::4], 31
    uniforms = middles.gather(1, drawn)[:, 0] / kept
    uniforms[12] = 0.5  # on the edge between two of 32 tied tokens
    indices = torch.randperm(50257, generator=seeded)[: rows * 32].view(rows, 32)
    yield values, indices, temperatures, top_ps.float(), uniforms.float(), Output(rows, "int64")


def drawn_tokens(
    values: Any, indices: Any, temperatures: Any, top_ps: Any, uniforms: Any, _: Any
) -> Any:
    shares = (values.double() / temperatures[:, None]).softmax(1)
    running = (shares * (shares.cumsum(1) - shares < top_ps[:, None])).cumsum(1)
    places = (running <= uniforms[:, None] * running[:, -1:]).sum(1, keepdim=True)
    return indices.gather(1, places)[:, 0]


def rows_and_top_ps() -> Iterator[Case]:
    import torch

    from course_lib.examples import gpt2

    yield torch.tensor([0.7, 0.2, 0.05, 0.05]).log(), 0.6
    yield torch.tensor([0.5] + [0.005] * 100).log() + 7, 0.9
    yield torch.linspace(0, -1, 50), 0.2
    yield from zip(gpt2.logits(), (0.5, 0.9, 0.95, 0.9), strict=True)


def holds_the_nucleus(bound: Any, logits: Any, top_p: float) -> None:
    held = logits.double().softmax(0)[logits >= float(bound)].sum()
    assert held >= top_p, f"the tokens that reach your bound hold only {held:.3f} of the mass"


def survivors_allowed(logits: Any, top_p: float) -> int:
    return int((logits.double().softmax(0) >= 0.9 * (1 - top_p) / len(logits)).sum())


def rows_to_weigh() -> Iterator[Case]:
    """Whole-number logits, whose powers of 2 are exact. Their sum needs more bits than fp32 has."""
    import torch

    seeded = torch.Generator().manual_seed(22)
    for rows, n in [(2, 5), (3, 5003)]:
        x = torch.randint(-36, 0, (rows, n), generator=seeded) + 50.0 * torch.arange(rows)[:, None]
        yield x, x.amax(1), Output(rows, "int64", fill=0)


def masses(x: Any, best: Any, _: Any) -> Any:
    return ((x - best[:, None]).double().exp2() * 2**38).long().sum(1)


def windows() -> Iterator[Case]:
    """Few distinct scores, so that most windows have ties; and a better score just outside each."""
    import torch

    n = 3001
    spans = [(0, 3), (5, 0), (0, n), (7, 1), (33, 31), (64, 33), (2990, 500), (n, 4), (100, 700)]
    spans += [(11, 90), (1500, 257), (2, 64), (9, 3), (40, 300)]
    x = torch.randint(-9, -1, (len(spans), n), generator=torch.Generator().manual_seed(22)).float()
    x[9] = x[12] = -math.inf  # the second is so short that most lanes have no score
    x[10, 1500 + 256] = x[13, 40 + 255] = -1  # in the first lane, and in the last
    for row, (start, length) in zip(x, spans, strict=True):
        row[:start], row[start + length :] = 5, 5
    starts, lengths = torch.tensor(spans, dtype=torch.int32).T.contiguous()
    yield x, starts, lengths, Output(len(spans), "int32")


def places_of_the_best(x: Any, starts: Any, lengths: Any, _: Any) -> Any:
    cut = [row[start:][:length] for row, start, length in zip(x, starts, lengths, strict=True)]
    return starts.new_tensor([int(window.argmax()) if len(window) else -1 for window in cut])


def window_sectors(x: Any, starts: Any, lengths: Any, _: Any) -> int:
    """Twice what the windows hold, which allows for any alignment and for a second look."""
    inside = lengths.minimum(x.shape[1] - starts)
    return 2 * int((inside // 8 + 2).sum())
