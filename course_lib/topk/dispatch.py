"""Which backend takes a call, and a cache from a call's signature to its launcher.

A backend is a module with three functions, called with checked arguments, a non-negative dim, a
non-empty result and the input's device current:

    refusal(input, k, dim)                    why it cannot take the input, or None
    plan(input, k, dim, largest, sorted)      the name of the kernel it would run, and the reason
    topk(input, k, dim, largest, sorted)      (values, indices), both contiguous

It may add `reluctance`, with topk's arguments: why the next backend would be quicker, or None.
That counts only if the call names no backend.

It may add `prepare`, with topk's arguments, which does the choosing and compiling once and returns
a `launching.Plan`. That must serve every call in the same range (see `ranges.py`), and the backend
must take all of those or none.
"""

import functools
import importlib
import importlib.util
import warnings
from collections.abc import Sequence
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass
from types import ModuleType

import torch
from torch import Tensor

from course_lib.topk import launching
from course_lib.topk.arguments import BACKENDS, check_backend, check_values, result_shape
from course_lib.topk.launching import Launcher, Plan, Results
from course_lib.topk.torch_compat import current_gpu, is_deterministic

MODULES = {"cute": "cute_backend", "triton": "triton_backend", "reference": "reference"}
LANGUAGES = {"cute": "cutlass", "triton": "triton"}

_launchers: dict[tuple[object, ...], Launcher] = {}
failures: dict[str, str] = {}  # kernels that are installed but do not work, and why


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
        if name in LANGUAGES:
            importlib.import_module(LANGUAGES[name])
        return importlib.import_module(f"course_lib.topk.{MODULES[name]}")
    except Exception as error:  # a broken installation can raise anything
        return f"it cannot be imported ({type(error).__name__}: {error})"


def give_up(name: str, why: str | Exception) -> None:
    """Note in `failures` that some kernels do not work here, and tell the user once.

    Running out of memory is no fault of theirs, so that error is raised again.
    """
    if isinstance(why, torch.OutOfMemoryError):
        raise why
    if isinstance(why, Exception):
        why = f"it failed to build or start a kernel ({type(why).__name__}: {why})"
    if name not in failures:
        failures[name] = why
        message = f"course_lib.topk goes on without {name}, and more slowly: {why}"
        warnings.warn(message, RuntimeWarning, stacklevel=2)


def on_a_gpu(input: Tensor) -> bool:
    """Whether the kernels are worth trying unasked. On a CPU they run for learning only."""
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
        elif backend is None and name in failures:
            refusals[name] = failures[name]
        elif isinstance(module := load(name), str):
            refusals[name] = module
            if backend is None and importlib.util.find_spec(LANGUAGES[name]):  # it is installed
                give_up(name, module)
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


def without_a_kernel(input: Tensor, k: int, dim: int) -> Results:
    """The answer where there is `nothing_to_select`. A 0-d tensor is its own, even for k = 0."""
    shape = result_shape(input, k, dim)
    values = input.clone() if input.ndim == 0 else input.new_empty(shape)
    return values, input.new_zeros(shape, dtype=torch.int64)


def first_call(
    input: Tensor, k: int, dim: int, largest: bool, sorted: bool, backend: str | None
) -> tuple[Results, Plan | None]:
    """Check a call, choose its kernel and run it. A plan that has worked comes back for reuse."""
    dim = check_values(input, k, dim)
    if input.requires_grad:  # derivatives are the caller's business
        input = input.detach()
    if nothing_to_select(input, k):
        return without_a_kernel(input, k, dim), None
    name, module, refusals = choose(input, k, dim, largest, sorted, backend)
    if module is None:
        raise RuntimeError(f"backend={name!r} cannot take this call: {refusals[name]}")
    if not (hasattr(module, "prepare") and on_a_gpu(input)):
        return module.topk(input, k, dim, largest, sorted), None
    try:
        plan = module.prepare(input, k, dim, largest, sorted)
        return launching.run_plan(plan, input, k, dim), plan  # the driver loads a kernel only now
    except Exception as error:
        if backend:
            raise
        give_up(name, error)
    return first_call(input, k, dim, largest, sorted, None)


def prepare(
    input: Tensor, k: int, dim: int, largest: bool, sorted: bool, backend: str | None
) -> Launcher:
    """A launcher for tensors of `input`'s dtype, device and rank. It may be given another k."""
    check_backend(backend)
    dim = check_values(input, k, dim)
    first = functools.partial(first_call, dim=dim, largest=largest, sorted=sorted, backend=backend)
    if input.ndim == 0 or not on_a_gpu(input):
        return lambda input, k=k, out=None: first(input, k)[0]
    launcher = launching.launcher(input, k, dim, first)
    if torch.cuda.device_count() <= 1:
        return launcher
    gpu = input.get_device()

    def on_its_gpu(input: Tensor, k: int = k, out: Sequence[Tensor] | None = None) -> Results:
        if gpu == current_gpu():
            return launcher(input, k, out)
        with torch.cuda.device(gpu):
            return launcher(input, k, out)

    return on_its_gpu


def look_up(
    input: Tensor, k: int, dim: int, largest: bool, sorted: bool, backend: str | None
) -> Launcher:
    """The launcher for a call's signature, which is prepared the first time that it is seen."""
    sorted = sorted or is_deterministic()
    signature = (input.dtype, input.device, input.ndim, dim, largest, sorted, backend)
    launcher = _launchers.get(signature)
    if launcher is None:
        launcher = _launchers[signature] = prepare(input, k, dim, largest, sorted, backend)
    return launcher


def run(
    input: Tensor,
    k: int,
    dim: int,
    largest: bool,
    sorted: bool,
    backend: str | None,
    out: Sequence[Tensor] | None = None,
) -> Results:
    """The top k of a tensor that really holds its data, as a `Launcher` gives them."""
    return look_up(input, k, dim, largest, sorted, backend)(input, k, out)


def describe(
    input: Tensor, k: int, dim: int, largest: bool, sorted: bool, backend: str | None
) -> Explanation:
    """What `run` would do, without doing it."""
    check_backend(backend)
    dim = check_values(input, k, dim)
    if nothing_to_select(input, k):
        return Explanation(backend or "reference", "no kernel", "there is nothing to select", {})
    sorted = sorted or is_deterministic()
    with device_of(input):
        name, module, refusals = choose(input, k, dim, largest, sorted, backend)
        if "cute" in refusals and isinstance(broken := load("cute"), str):
            refusals["cute"] = broken  # worth knowing even for a tensor that is not on a GPU
        if module is None:
            return Explanation(None, "no kernel", "the call raises RuntimeError", refusals)
        kernel, reason = module.plan(input, k, dim, largest, sorted)
    return Explanation(name, kernel, reason, refusals)
