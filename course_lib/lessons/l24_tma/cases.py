"""What lesson 24's checks try."""

from __future__ import annotations

import random
from collections.abc import Iterator
from typing import Any

from course_lib.lessons.shared.gemm_cases import gemm_case
from course_lib.teaching.cute_checks import Output

Cases = Iterator[tuple[Any, ...]]
Event = tuple[str, int]


def histories() -> Cases:
    """Whole phases, in each of which the arrivals and the bytes come in any order."""
    yield 1, [("arrive", 0)]
    yield 1, [("arrive", 32), ("complete_tx", 16), ("complete_tx", 16)]
    for seed in range(40):
        rng, arrivals, events = random.Random(seed), 1 + seed % 3, []
        for _ in range(1 + seed // 10):
            expected = [rng.choice([0, 16, 48]) for _ in range(arrivals)]
            phase = [("arrive", n) for n in expected]
            phase += [("complete_tx", 16)] * (sum(expected) // 16)
            events += rng.sample(phase, len(phase))
        yield arrivals, events


def parities_let_through(kind: type, arrivals: int, events: list[Event]) -> list[list[int]]:
    """Which waits would pass: at the start, and after each event."""
    mbarrier = kind(arrivals)
    seen = [[parity for parity in (0, 1) if mbarrier.try_wait(parity)]]
    for method, nbytes in events:
        getattr(mbarrier, method)(nbytes)
        seen.append([parity for parity in (0, 1) if mbarrier.try_wait(parity)])
    return seen


def relu_cases() -> Cases:
    import torch

    generator = torch.Generator().manual_seed(24)
    yield torch.randn(3, 8, generator=generator), Output((3, 8))
    yield torch.randn(141, 300, generator=generator)[:, :268], Output((141, 268))


def one_stage_cases() -> Cases:
    yield gemm_case(256, 256, 200)


def ring_cases() -> Cases:
    """Less than a step; then rings of two, three and four stages, for up to five laps."""
    yield gemm_case(128, 32, 40, 32, 2)
    yield gemm_case(128, 32, 584, 32, 2)
    yield gemm_case(256, 128, 488, 64, 3)
    yield gemm_case(128, 32, 840, 32, 4)


def one_cta_three_tiles() -> Cases:
    """Five steps a tile in a ring of four, so that each tile starts at another stage."""
    yield gemm_case(70, 520, 264, 1, 1)
