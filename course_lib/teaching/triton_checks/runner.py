"""How a Triton exercise runs: compiled and simulated, and then on the GPU if there is one.

A GPU reports almost no bad access, and never with its line. So each case is simulated first even
where there is a GPU, and only a kernel that has kept within its tensors gets to run on it.
"""

from __future__ import annotations

import os
import time
from dataclasses import dataclass, field
from pathlib import Path
from types import ModuleType
from typing import TYPE_CHECKING, Any

from course_lib.teaching.checking.runner import Failed, Runner
from course_lib.teaching.kernel_checks import comparing
from course_lib.teaching.machine import has_gpu

if TYPE_CHECKING:
    from course_lib.teaching.checking.exercise import Exercise

GPU_SECONDS = 3.0  # after this no further case is started on the GPU: each may have to compile


@dataclass
class _Run:
    function: Any
    case: tuple[Any, ...]
    result: Any


@dataclass
class _Progress:
    """How far the check of one file has got."""

    runs: list[_Run] = field(default_factory=list)
    how: str = "compiled for an H100, and simulated with every access checked"
    gpu_in_doubt: bool = False


class TritonRunner(Runner):
    """Runs a host function that launches kernels. A case is a tuple of CPU tensors and numbers."""

    language = "Triton"
    needs = ("triton",)
    seconds = 60  # room for a cold disk and a busy machine; an endless loop is stopped sooner
    megabytes = 8192
    witnesses = 2

    def __init__(self) -> None:
        self._progress = _Progress()

    def prepare(self) -> None:
        os.environ.pop("TRITON_INTERPRET", None)  # with it set, Triton compiles nothing
        self._progress = _Progress()

    def observe(self, exercise: Exercise, function: Any, case: tuple[Any, ...]) -> Any:
        from course_lib.teaching.triton_checks.simulating import simulate_case

        result = simulate_case(exercise, function, case)
        self._progress.runs.append(_Run(function, case, result))
        return result

    def finish(self, exercise: Exercise, module: ModuleType, path: Path) -> None:
        if not has_gpu():
            return
        progress = self._progress
        runs = [run for run in progress.runs if run.function is getattr(module, exercise.entry)]
        comparing.culprits.clear()
        deadline = time.monotonic() + GPU_SECONDS
        progress.how = "ran on the GPU, after the simulator had checked every access"
        for done, run in enumerate(reversed(runs), start=1):  # the largest cases first
            self._run_on_gpu(exercise, run)
            if done < len(runs) and time.monotonic() > deadline:
                progress.how += f" (the GPU had time for {done} of the {len(runs)} cases)"
                break

    def _run_on_gpu(self, exercise: Exercise, run: _Run) -> None:
        from course_lib.teaching.kernel_checks.tensors import copy_to
        from course_lib.teaching.triton_checks.simulating import call

        self._progress.gpu_in_doubt = True  # after an illegal access this process has no GPU
        try:
            result = copy_to("cpu", call(exercise, run.function, copy_to("cuda", run.case)))
            self._progress.gpu_in_doubt = False
            if exercise.same and not exercise.same(run.result, result):
                raise Failed("The result differs.")
            if exercise.law and exercise.law(result, *run.case) is False:
                raise Failed("The result breaks the law in the exercise's statement.")
        except Exception as error:
            case = comparing.describe_case(*run.case)
            reason = str(error).partition("\n")[0]  # the rest of a CUDA error is boilerplate
            message = f"Right in the simulator, but not on the GPU, given {case}. {reason}"
            raise Failed(message, kind="gpu") from error

    def how(self) -> str:
        return self._progress.how

    def spent(self) -> bool:
        return self._progress.gpu_in_doubt
