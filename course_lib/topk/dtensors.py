"""Top-k of a `DTensor`, PyTorch's tensor whose parts lie on several ranks."""

import sys
from collections.abc import Callable
from typing import Any

from torch import Tensor

from course_lib.topk.arguments import check_values
from course_lib.topk.launching import Results
from course_lib.topk.ranges import result_layout


def is_dtensor(input: Tensor) -> bool:
    """Its module is slow to import, and whoever has made one has imported it."""
    module = sys.modules.get("torch.distributed.tensor")
    return module is not None and isinstance(input, module.DTensor)


def on_each_rank(
    topk: Callable[..., Results], input: Any, k: int, dim: int, *options: Any
) -> Results:
    """As `torch.topk` does: gather whole rows if they are split, and keep every other split."""
    from torch.distributed.tensor import DTensor, Replicate

    dim, mesh = check_values(input, k, dim), input.device_mesh
    placements = [
        Replicate() if split.is_partial() or getattr(split, "dim", None) == dim else split
        for split in input.placements
    ]
    shape, strides = result_layout(input.shape, k, dim) if input.ndim else ((), ())
    values, indices = (
        DTensor.from_local(part, mesh, placements, shape=shape, stride=strides)  # type: ignore[arg-type]
        for part in topk(input.redistribute(mesh, placements).to_local(), k, dim, *options)
    )
    return values, indices
