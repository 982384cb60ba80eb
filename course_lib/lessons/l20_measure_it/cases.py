"""What the checks of lesson 20 try, and how they tell a right answer."""

import itertools
import math
from collections.abc import Iterator
from typing import Any

from course_lib.examples.measuring.roofline import H100, Card
from course_lib.teaching.cute_checks import Output

Case = tuple[Any, ...]
IMAGE_BYTES = 4 * 64 * 2**20
SPILLED = "images that the general kernel stores to local memory"


def workloads() -> Iterator[Case]:
    """On each side of the ridge, and where only the reads and writes together tip the balance."""
    slow = Card(1e9, 4e9)
    yield from ((*counts, slow) for counts in [(3000, 0, 0), (0, 0, 6000), (3000, 1000, 500)])
    yield from ((*counts, slow) for counts in [(300, 200, 1600), (300, 200, 2400), (0, 700, 20)])
    yield 2**28, 2**28, 3 * 2**26, H100
    yield 2**27, 2**26, 2 * 4096**3, H100


def same_floor(expected: Any, actual: Any) -> bool:
    microseconds, limit = actual
    return math.isclose(microseconds, expected[0]) and limit == expected[1]


def blocks() -> Iterator[Case]:
    """Each limit in turn, and each just on and just past a step."""
    shared = (0, 100, 6272, 6273, 20_000, 32_300, 115_712, 115_713, 200_000)
    return itertools.product((128, 32, 33, 96, 256, 1024), (32, 33, 16, 40, 41, 64), shared)


def from_the_report() -> dict[str, Any]:
    from course_lib.examples.measuring.reports import nsight_compute

    metrics = {
        name: [float(figure.split()[0].replace(",", "")) for figure in figures]
        for name, figures in nsight_compute("Command line profiler metrics").items()
    }
    local_stores = metrics["l1tex__t_sectors_pipe_lsu_mem_local_op_st.sum"]
    return {
        SPILLED: round(32 * local_stores[0] / IMAGE_BYTES),
        **{
            f"images that the {name} kernel moves to or from DRAM": round(
                (read + written) / IMAGE_BYTES
            )
            for name, read, written in zip(
                ("general", "fixed"),
                metrics["dram__bytes_read.sum"],
                metrics["dram__bytes_write.sum"],
                strict=True,
            )
        },
    }


def _noise(*shape: int) -> Any:
    import torch

    generator = torch.Generator().manual_seed(sum(shape))
    return torch.randn(shape, generator=generator) * torch.rand(shape[1], generator=generator).add(
        0.2
    )


def ballots() -> Iterator[Case]:
    import torch

    for voters, pixels in [(3, 5), (37, 203)]:
        generator = torch.Generator().manual_seed(voters)
        labels = torch.randint(8, (voters, pixels), generator=generator, dtype=torch.int32)
        yield labels, Output((8, pixels), "int32")


def tallied(labels: Any, _: Any) -> Any:
    import torch

    return (labels == torch.arange(8).view(8, 1, 1)).sum(1, dtype=torch.int32)


def wide_images() -> Iterator[Case]:
    yield from ((_noise(256, pixels), Output((256, pixels))) for pixels in (3, 296))


def one_pass(x: Any, _: Any) -> int:
    return x.shape[0] * (x.shape[1] // 8 + 1 + (x.shape[1] % 8 > 0))


def images() -> Iterator[Case]:
    yield _noise(4, 8), 8, 1
    yield _noise(3, 5), 8, 1
    yield _noise(100, 77), 32, 4


def normed(x: Any, *_: Any) -> Any:
    return x * x.square().mean(0).rsqrt()
