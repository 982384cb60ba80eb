"""How a CuTe exercise runs: simulated, then compiled, then on the GPU if there is one.

A GPU reports no race, and a stray access only by luck. So each case is simulated even where there
is a GPU, and only a kernel that the simulator has cleared gets to run on it.
"""

from __future__ import annotations

import inspect
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from types import ModuleType
from typing import TYPE_CHECKING, Any

from course_lib.teaching.checking import learner_code
from course_lib.teaching.checking.runner import Failed, Runner, import_file
from course_lib.teaching.cute_checks import device
from course_lib.teaching.cute_checks.arguments import Output, Scratch, outputs
from course_lib.teaching.kernel_checks.budgets import charge
from course_lib.teaching.kernel_checks.comparing import describe_case
from course_lib.teaching.machine import is_installed

if TYPE_CHECKING:
    from course_lib.teaching.checking.exercise import Budget, Exercise
    from course_lib.teaching.simulator import KernelFault, Run

Case = tuple[Any, ...]
SIMULATED = "simulated on the CPU, thread by thread"


class CuteRunner(Runner):
    """Runs a `@cute.jit` launcher. `budgets` are enforced as well as the exercise's own."""

    language = "CuTe"
    seconds = 30  # room for a cold disk and a busy machine
    megabytes = 8192
    witnesses = 1
    compile_seconds = 1.5
    """After this long no further case is compiled, or run on the GPU."""
    capability = (8, 0)
    """On an older GPU than this, the kernel is only simulated and compiled."""

    def __init__(self, *budgets: Budget) -> None:
        self.budgets = budgets
        self.prepare()

    def prepare(self) -> None:
        self._results: list[tuple[Any, Case, Any, list[Case]]] = []
        self._how, self._gpu_in_doubt = SIMULATED, False

    def load(self, path: Path) -> ModuleType:
        from course_lib.teaching.simulator.loader import load_file

        return load_file(path)

    def resolve(self, name: str) -> Any:
        from course_lib.teaching.simulator.loader import resolve

        return resolve(name)

    def observe(self, exercise: Exercise, function: Any, case: Case) -> Any:
        budgets = [budget for budget in (*self.budgets, exercise.budget) if budget]
        launches = []

        def launch(*args: Any) -> Any:
            launches.append(args)
            run, result = _simulate(function, args, trace=bool(budgets))
            for budget in budgets:
                charge(budget, run, case)  # type: ignore[arg-type]
            return result

        result = _call(exercise, launch, case)
        self._results.append((function, case, result, launches))
        return result

    def finish(self, exercise: Exercise, module: ModuleType, path: Path) -> None:
        if not is_installed("cutlass"):
            self._how += "; not compiled, because the CuTe DSL is not installed here"
            return
        own = [entry[1:] for entry in self._results if entry[0] is getattr(module, exercise.entry)]
        real = _by_the_dsl(path, lambda: getattr(import_file(path), exercise.entry))
        on_gpu, done = device.gpu_runs_dsl(self.capability), 0
        started = time.monotonic()
        for case, result, launches in reversed(own):  # the last cases are the largest
            if on_gpu:
                self._run_on_gpu(exercise, real, path, case, result)
            else:
                for args in launches:
                    _by_the_dsl(path, partial(device.compile_only, real, *args))
            done += 1
            if time.monotonic() - started > self.compile_seconds:
                break
        self._how += "; compiled and run on the GPU" if on_gpu else "; compiled for an H100"
        if done < len(own):
            self._how += f" ({done} of the {len(own)} cases)"

    def _run_on_gpu(
        self, exercise: Exercise, real: Any, path: Path, case: Case, simulated: Any
    ) -> None:
        def launch(*args: Any) -> Any:
            return _by_the_dsl(path, partial(device.launch_on_gpu, real, *args))

        self._gpu_in_doubt = True  # after an illegal access this process has no GPU
        result = _call(exercise, launch, case)
        self._gpu_in_doubt = False
        try:
            if exercise.same and not exercise.same(simulated, result):
                raise Failed("The result differs.")
            if exercise.law and exercise.law(result, *case) is False:
                raise Failed("The result breaks the law in the exercise's statement.")
        except (Failed, AssertionError) as error:
            message = f"Right in the simulator, but not on the GPU, given {describe_case(*case)}."
            raise Failed(f"{message} {error}", kind="gpu") from error

    def how(self) -> str:
        return self._how

    def spent(self) -> bool:
        return self._gpu_in_doubt


def _call(exercise: Exercise, launch: Callable[..., Any], case: Case) -> Any:
    return exercise.observe(launch, *case) if exercise.observe else launch(*case)


def _simulate(function: Any, args: Case, *, trace: bool) -> tuple[Run, Any]:
    """One launch, with its threads in a shuffled order so that it cannot rely on any."""
    import torch

    from course_lib.teaching.simulator import (
        KernelFault,
        NotModelled,
        read_only,
        simulate,
        unwritten,
    )

    def attempt(**options: Any) -> tuple[Run, list[Any]]:
        made = [a.make("cpu") if isinstance(a, Scratch) else a for a in args]
        return simulate(function, *map(marked, args, made), **options), made

    def marked(spec: Any, value: Any) -> Any:
        if isinstance(spec, Scratch):
            return unwritten(value) if spec.fill is None else value
        return read_only(value) if isinstance(value, torch.Tensor) else value

    try:
        run, made = attempt(seed=0, trace=trace)
    except NotModelled as error:
        raise Failed(str(error)) from error
    except KernelFault:
        try:  # A fault is easier to follow when the threads run in order.
            attempt()
            attempt(seed=0)
        except KernelFault as fault:
            raise _failure(fault) from None
        raise
    if not run.launches:
        raise Failed("No kernel ran. Calling a kernel only prepares it: add `.launch(...)`.")
    for name, spec in zip(inspect.signature(function).parameters, args, strict=False):
        if isinstance(spec, Output) and (missing := run.never_written.get(name)):
            raise Failed(
                f"No thread wrote element {missing[0]} of `{name}`: {len(missing):,} of its "
                f"{run.lengths[name]:,} elements were never written.",
                kind=f"unwritten {name} {missing[0]} {len(missing)}",
                picture=(lambda: _draw(attempt()[0])) if len(missing) < run.lengths[name] else None,
            )
    return run, outputs(args, made)


def _failure(fault: KernelFault) -> Failed:
    line = next((party.line.number for party in fault.parties if party.line), None)
    kind = f"{fault.kind} {fault.element} {[party.action for party in fault.parties]}"
    picture = partial(_draw, fault) if fault.parties else None
    return Failed(str(fault), kind=kind, line=line, picture=picture)


def _draw(thing: Any) -> Any:
    from course_lib.teaching.drawing import draw

    return draw(thing)


def _by_the_dsl(path: Path, step: Callable[[], Any]) -> Any:
    """Take a step with the real DSL, and turn its complaint into one about the learner's line."""
    try:
        return step()
    except Exception as error:
        lines = learner_code.own_lines(error, path)
        if getattr(error, "filename", None) == str(path) and getattr(error, "line", None):
            lines.append(error.line)  # type: ignore[attr-defined]
        advice = getattr(error, "suggestion", None) or []
        said = [
            getattr(error, "message", str(error)),
            *([advice] if isinstance(advice, str) else advice),
        ]
        message = learner_code.clip("\n".join(said))
        raise Failed(
            f"Right in the simulator, but the real CuTe DSL refuses it:\n{message}",
            kind="compile",
            line=lines[-1] if lines else None,
        ) from None
