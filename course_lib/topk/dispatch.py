"""Which backend takes a call, and a cache from a call's signature to its launcher.

A backend is a module with three functions, called with checked arguments, a non-negative dim, a
non-empty result and the input's device current:

    refusal(input, k, dim)                    why it cannot take the input, or None
    plan(input, k, dim, largest, sorted)      the name of the kernel it would run, and the reason
    topk(input, k, dim, largest, sorted)      (values, indices)

It may add `reluctance`, with topk's arguments: why the next backend would be quicker, or None.
That counts only if the call names no backend.

It may add `prepare`, with topk's arguments, which does the choosing and compiling once and returns
a function of the tensor alone. That must serve every tensor of the same shape, strides, dtype and
device, and return contiguous results.
"""

import functools
import importlib
import warnings
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass
from types import ModuleType

import torch
from torch import Tensor

from course_lib.topk.arguments import BACKENDS, check_backend, check_values, result_shape
from course_lib.topk.launching import Launcher

MODULES = {"cute": "cute_backend", "triton": "triton_backend", "reference": "reference"}
MOST_LAUNCHERS = 4096

_launchers: dict[tuple[object, ...], Launcher] = {}
_failures: dict[str, str] = {}  # backends that imported, but then could not build a kernel


@dataclass(frozen=True, repr=False)
class Explanation:
    """What a call would run. `backend` is None if the call names a backend that refuses it."""

    backend: str | None
    kernel: str
    reason: str
    passed_over: dict[str, str]  # each faster backend, and why it does not take the call

    def __repr__(self) -> str:
        lines = [f"{self.backend or 'refused'}: {self.kernel} ({self.reason})"]
        lines += [f"  not {name}: {why}" for name, why in self.passed_over.items()]
        return "\n".join(lines)


@functools.cache
def load(name: str) -> ModuleType | str:
    """A backend's module, imported on first use, or the reason why it cannot be."""
    try:
        return importlib.import_module(f"course_lib.topk.{MODULES[name]}")
    except Exception as error:  # a broken installation can raise anything
        return f"it cannot be imported ({type(error).__name__}: {error})"


def on_a_gpu(input: Tensor) -> bool:
    """Whether the kernels are worth trying unasked. Triton's interpreter is for learning only."""
    return input.is_cuda


def objection(
    module: ModuleType, input: Tensor, k: int, dim: int, largest: bool, sorted: bool, named: bool
) -> str | None:
    """Why a backend cannot take a call or, unless the call `named` it, would rather not."""
    why: str | None = module.refusal(input, k, dim)
    if not why and not named and hasattr(module, "reluctance"):
        why = module.reluctance(input, k, dim, largest, sorted)
    return why


def choose(
    input: Tensor, k: int, dim: int, largest: bool, sorted: bool, backend: str | None
) -> tuple[str, ModuleType | None, dict[str, str]]:
    """The first backend that takes the input (or None), and the refusals on the way there."""
    refusals = {}
    for name in (backend,) if backend else BACKENDS:
        if backend is None and name != "reference" and not on_a_gpu(input):
            refusals[name] = f"the tensor is on {input.device}, not on a GPU"
        elif backend is None and name in _failures:
            refusals[name] = _failures[name]
        elif isinstance(module := load(name), str):
            refusals[name] = module
        elif why := objection(module, input, k, dim, largest, sorted, named=bool(backend)):
            refusals[name] = why
        else:
            return name, module, refusals
    return name, None, refusals


def device_of(input: Tensor) -> AbstractContextManager[object]:
    """Make `input`'s GPU the current one: a kernel is launched on whichever that is."""
    return torch.cuda.device(input.device) if input.is_cuda else nullcontext()


def nothing_to_select(input: Tensor, k: int) -> bool:
    """Whether the answer follows from the shape alone."""
    return input.ndim == 0 or k == 0 or input.numel() == 0


def without_a_kernel(input: Tensor, k: int, dim: int) -> tuple[Tensor, Tensor]:
    """The answer where there is `nothing_to_select`. A 0-d tensor is its own, even for k = 0."""
    shape = result_shape(input, k, dim)
    values = input.clone() if input.ndim == 0 else input.new_empty(shape)
    return values, input.new_zeros(shape, dtype=torch.int64)


def prepare(
    input: Tensor, k: int, dim: int, largest: bool, sorted: bool, backend: str | None
) -> Launcher:
    """Check a call and choose its kernel, once for all tensors laid out like `input`."""
    check_backend(backend)
    dim = check_values(input, k, dim)
    if nothing_to_select(input, k):
        return functools.partial(without_a_kernel, k=k, dim=dim)
    name, module, refusals = choose(input, k, dim, largest, sorted, backend)
    if module is None:
        raise RuntimeError(f"backend={name!r} cannot take this call: {refusals[name]}")
    if not hasattr(module, "prepare"):
        return functools.partial(_call, module, k, dim, largest, sorted)
    try:
        launcher: Launcher = module.prepare(input, k, dim, largest, sorted)
    except Exception as error:
        if backend or isinstance(error, torch.OutOfMemoryError):
            raise
        _failures[name] = f"it failed to build a kernel ({type(error).__name__}: {error})"
        warnings.warn(f"topk stops using {name}: {_failures[name]}", RuntimeWarning, stacklevel=5)
        return prepare(input, k, dim, largest, sorted, None)
    return launcher


def _call(
    module: ModuleType, k: int, dim: int, largest: bool, sorted: bool, input: Tensor
) -> tuple[Tensor, Tensor]:
    values, indices = module.topk(input, k, dim, largest, sorted)
    return values.contiguous(), indices.contiguous()


def look_up(
    input: Tensor, k: int, dim: int, largest: bool, sorted: bool, backend: str | None
) -> Launcher:
    """The launcher for a call's signature, which is prepared the first time that it is seen."""
    sorted = sorted or torch._C._get_deterministic_algorithms()
    layout = (input.shape, input.stride(), input.dtype, input.device)
    signature = (*layout, k, dim, largest, sorted, backend)
    launcher = _launchers.get(signature)
    if launcher is None:
        if len(_launchers) >= MOST_LAUNCHERS:
            _launchers.clear()  # compiled kernels are kept elsewhere, so refilling is cheap
        launcher = _launchers[signature] = prepare(input, k, dim, largest, sorted, backend)
    return launcher


def run(
    input: Tensor, k: int, dim: int, largest: bool, sorted: bool, backend: str | None
) -> tuple[Tensor, Tensor]:
    """The top k of a tensor that really holds its data. A repeated call costs one look-up."""
    if input.is_cuda and input.get_device() != torch._C._cuda_getDevice():
        with device_of(input):
            return run(input, k, dim, largest, sorted, backend)
    return look_up(input, k, dim, largest, sorted, backend)(input)


def describe(
    input: Tensor, k: int, dim: int, largest: bool, sorted: bool, backend: str | None
) -> Explanation:
    """What `run` would do, without doing it."""
    check_backend(backend)
    dim = check_values(input, k, dim)
    if nothing_to_select(input, k):
        return Explanation(backend or "reference", "no kernel", "there is nothing to select", {})
    sorted = sorted or torch.are_deterministic_algorithms_enabled()
    with device_of(input):
        name, module, refusals = choose(input, k, dim, largest, sorted, backend)
        if "cute" in refusals and isinstance(broken := load("cute"), str):
            refusals["cute"] = broken  # worth knowing even for a tensor that is not on a GPU
        if module is None:
            return Explanation(None, "no kernel", "the call raises RuntimeError", refusals)
        kernel, reason = module.plan(input, k, dim, largest, sorted)
    return Explanation(name, kernel, reason, refusals)
