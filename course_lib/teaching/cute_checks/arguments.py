"""The arguments of a launch that are not inputs. A case names them, and the runner makes them."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from torch import Tensor

POISON = 0xA5  # Every byte of memory that nothing has written yet.


@dataclass(frozen=True, repr=False)
class Scratch:
    """Global memory for the kernels' own use. With no `fill` they must write it before reading."""

    shape: int | tuple[int, ...]
    dtype: Any = "float32"
    fill: float | None = None

    def make(self, device: str) -> Tensor:
        import torch

        dtype = getattr(torch, self.dtype) if isinstance(self.dtype, str) else self.dtype
        tensor = torch.empty(self.shape, dtype=dtype, device=device)
        if self.fill is None:
            tensor.view(-1).view(torch.uint8).fill_(POISON)
            return tensor
        return tensor.fill_(self.fill)

    def __repr__(self) -> str:
        return f"{type(self).__name__.lower()} of shape {self.shape}"


class Output(Scratch):
    """Memory that the launch returns. With no `fill`, every element must be written."""


def outputs(arguments: tuple[Any, ...], made: list[Any], result: Any) -> Any:
    """The tensor made for a launch's one `Output`, or a tuple of several, or else its `result`."""
    found = [t.cpu() for spec, t in zip(arguments, made, strict=True) if isinstance(spec, Output)]
    if not found:
        return result.cpu() if hasattr(result, "cpu") else result
    return found[0] if len(found) == 1 else tuple(found)
