"""Running the library's own CuTe top-k in the simulator, host code and all."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any

from .adopt import adopt_value
from .host import read_only, register, session, unwritten
from .launch import bind
from .loader import BACKEND, load_module
from .trace import Run

if TYPE_CHECKING:
    from torch import Tensor


def backend_module(name: str) -> Any:
    """The simulator's copy of a module of the CuTe backend, such as "rules". It needs no DSL."""
    return load_module(f"{BACKEND}.{name}")


def steps_for(
    input: Tensor, k: int, largest: bool = True, sorted: bool = True, card: Any = None
) -> list[Any]:
    """The launches that the library would choose for `input` on `card`, by default an H100."""
    from course_lib.topk.rows import flatten_last_dim

    rules, backend, rows = (
        backend_module("rules"),
        backend_module("backend"),
        flatten_last_dim(input),
    )
    if input.dtype not in backend.FORMATS or (rows.shape[1] > 1 and rows.stride(1) != 1):
        raise ValueError("the CuTe kernels take float32, bfloat16 or float16 rows of stride 1")
    count, n = rows.shape
    if not (count and 1 <= k <= min(n, rules.MOST_K)):
        raise ValueError(f"k must be from 1 to {min(n, rules.MOST_K)}, in at least one row")
    return backend.steps_for(input, k, largest, sorted, adopt_value(card) or rules.H100)


def _kernel(variant: Any) -> Callable[..., None]:
    """What compiling `variant` would give: its `launch`, taking plain integers and a stream."""
    launch = backend_module("compiled").LAUNCHES[type(variant)]
    return lambda *numbers: launch(*bind(launch, *numbers, variant).args)


def simulate_topk(
    input: Tensor,
    k: int,
    largest: bool = True,
    sorted: bool = True,
    *,
    steps: Sequence[Any] | None = None,
    **options: Any,
) -> Run:
    """Top-k along the last dimension of a CPU tensor. `Run.result` is `(values, indices)`.

    `steps` replaces the library's choice of kernels. `options` are those of `simulate`.
    """
    import torch
    from torch.overrides import TorchFunctionMode

    class Allocations(TorchFunctionMode):
        """The launcher passes bare addresses, so each tensor is registered as it is made."""

        def __torch_function__(self, func: Any, _: Any, args: Any = (), kwargs: Any = None) -> Any:
            result = func(*args, **(kwargs or {}))
            if "empty" in func.__name__ and result.numel():
                kind = "indices" if result.dtype == torch.int64 else "values"
                taken = sum(name.startswith(kind) for name in run.lengths)
                register(f"{kind}#{taken + 1}" if taken else kind, unwritten(result))
            return result

    chosen = steps_for(input, k, largest, sorted) if steps is None else adopt_value(list(steps))
    with session(**options) as run:
        register("scores", read_only(input))
        with Allocations():
            run.result = backend_module("backend").run_steps(chosen, input, k, _kernel)
    return run
