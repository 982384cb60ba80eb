"""How a Triton exercise runs: traced on the CPU, then compiled, then on the GPU if there is one.

A GPU reports almost no bad access, and never with its line. So each case is traced first even
where there is a GPU, and only a kernel that has kept within its tensors gets to run on it.
"""

from __future__ import annotations

import os
import sys
import time
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from types import ModuleType
from typing import TYPE_CHECKING, Any

from course_lib.teaching.checking.learner_code import explain
from course_lib.teaching.checking.runner import Failed, Runner
from course_lib.teaching.kernel_checks import budgets, comparing
from course_lib.teaching.machine import has_gpu
from course_lib.teaching.triton_checks.advice import advised

if TYPE_CHECKING:
    from torch import Tensor

    from course_lib.teaching.checking.exercise import Exercise
    from course_lib.teaching.triton_checks.memory import Memory
    from course_lib.teaching.triton_checks.records import Launch

CASE_SECONDS = 5.0  # of CPU time, for interpreting one case
GPU_SECONDS = 3.0  # after this no further case is started on the GPU: each may have to compile


@dataclass
class _Run:
    function: Any
    case: tuple[Any, ...]
    result: Any
    launches: list[Launch]


@dataclass
class _Progress:
    """How far the check of one file has got."""

    runs: list[_Run] = field(default_factory=list)
    how: str = "interpreted on the CPU, with every access checked"
    gpu_in_doubt: bool = False


class TritonRunner(Runner):
    """Runs a host function that launches kernels. A case is a tuple of CPU tensors and numbers."""

    language = "Triton"
    needs = ("triton",)
    seconds = 30  # room for a cold disk and a busy machine; an endless loop is stopped sooner
    megabytes = 8192
    witnesses = 2

    def __init__(self) -> None:
        self._progress = _Progress()

    def prepare(self) -> None:
        os.environ.pop("TRITON_INTERPRET", None)  # tracing needs no help, and compiling forbids it
        self._progress = _Progress()

    def observe(self, exercise: Exercise, function: Any, case: tuple[Any, ...]) -> Any:
        from course_lib.teaching.kernel_checks.tensors import copy_to
        from course_lib.teaching.triton_checks.interpreter import watched
        from course_lib.teaching.triton_checks.records import KernelFault

        given = copy_to("cpu", case)
        source = getattr(sys.modules.get(function.__module__), "__file__", "")
        try:
            with watched(given, source, CASE_SECONDS) as memory:
                result = _call(exercise, function, given)
            _inspect(memory, result)
        except KernelFault as fault:
            if access := fault.access:
                fault.picture = lambda: _draw(memory, access)
            raise
        except (TypeError, ValueError) as error:
            if (reason := explain(error)) == advised(reason):
                raise
            raise Failed(advised(reason)) from error
        comparing.culprits[:] = [partial(_culprit, memory)]
        budgets.charge(exercise.budget, memory.trace, case)
        self._progress.runs.append(_Run(function, case, result, memory.trace.launches))
        return result

    def finish(self, exercise: Exercise, module: ModuleType, path: Path) -> None:
        from course_lib.teaching.triton_checks.compiler import require_compiles

        progress = self._progress
        runs = [run for run in progress.runs if run.function is getattr(module, exercise.entry)]
        launches = [launch for run in runs for launch in run.launches]
        require_compiles(launches, str(path), to_binary=not has_gpu())
        if not has_gpu():
            progress.how += ", and compiled for an H100"
            return
        comparing.culprits.clear()
        deadline = time.monotonic() + GPU_SECONDS
        progress.how = "ran on the GPU, after the interpreter had checked every access"
        for done, run in enumerate(reversed(runs), start=1):  # the largest cases first
            self._run_on_gpu(exercise, run)
            if done < len(runs) and time.monotonic() > deadline:
                progress.how += f" (the GPU had time for {done} of the {len(runs)} cases)"
                break

    def _run_on_gpu(self, exercise: Exercise, run: _Run) -> None:
        from course_lib.teaching.kernel_checks.tensors import copy_to

        self._progress.gpu_in_doubt = True  # after an illegal access this process has no GPU
        try:
            result = copy_to("cpu", _call(exercise, run.function, copy_to("cuda", run.case)))
            self._progress.gpu_in_doubt = False
            if exercise.same and not exercise.same(run.result, result):
                raise Failed("The result differs.")
            if exercise.law and exercise.law(result, *run.case) is False:
                raise Failed("The result breaks the law in the exercise's statement.")
        except Exception as error:
            case = comparing.describe_case(*run.case)
            reason = str(error).partition("\n")[0]  # the rest of a CUDA error is boilerplate
            message = f"Right in the interpreter, but not on the GPU, given {case}. {reason}"
            raise Failed(message, kind="gpu") from error

    def how(self) -> str:
        return self._progress.how

    def spent(self) -> bool:
        return self._progress.gpu_in_doubt


def _call(exercise: Exercise, function: Any, case: tuple[Any, ...]) -> Any:
    return exercise.observe(function, *case) if exercise.observe else function(*case)


def _culprit(memory: Memory, result: Tensor, index: Any) -> tuple[str, int | None] | None:
    if (number := memory.last_writer(result)[index]) < 0:
        return None
    store = memory.trace.accesses[number]
    return store.who, store.line if store.in_source else None


def _inspect(memory: Memory, result: Any) -> None:
    """Every element of the result was written, by kernels that left their inputs alone."""
    from course_lib.teaching.kernel_checks.tensors import tensors_in

    outputs, trace = tensors_in(result), memory.trace
    if any(output.numel() for output in outputs) and not trace.of_kind("store", "atomic"):
        fault = "stored nothing" if trace.launches else "was never launched"
        if trace.launches and 0 in trace.launches[-1].grid:
            fault = f"never ran, since its grid is {trace.launches[-1].grid}"
        raise Failed(f"Your kernel {fault}. The result must come from a `tl.store`.")
    for number, output in enumerate(outputs):
        memory.require_written(output, f"result[{number}]" if len(outputs) > 1 else "result")
    memory.require_inputs_intact(outputs)


def _draw(memory: Memory, access: Any) -> Any:
    from course_lib.teaching.drawing.kernel_traffic import draw_accesses

    return draw_accesses(memory.trace, around=access)
