"""A torch storage, seen as plain bytes."""

import torch


def as_bytes(storage: torch.UntypedStorage) -> torch.Tensor:
    """A whole storage as a tensor of bytes. A shared one stays shared."""
    return torch.empty(0, dtype=torch.uint8, device=storage.device).set_(storage)
