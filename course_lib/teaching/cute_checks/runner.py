"""How a CuTe exercise runs: compiled and simulated, then on the GPU if there is one.

A GPU reports no race, and a stray access only by luck. So each case is simulated even where there
is a GPU, and only a kernel that the simulator has cleared gets to run on it.
"""

from __future__ import annotations

import inspect
import math
import re
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import lru_cache, partial
from pathlib import Path
from types import ModuleType
from typing import TYPE_CHECKING, Any

from course_lib.teaching.checking import learner_code
from course_lib.teaching.checking.runner import Failed, Runner, import_file
from course_lib.teaching.cute_checks import device
from course_lib.teaching.cute_checks.arguments import Output, Scratch, outputs
from course_lib.teaching.kernel_checks.budgets import charge
from course_lib.teaching.kernel_checks.comparing import describe_case

if TYPE_CHECKING:
    from course_lib.teaching.checking.exercise import Budget, Exercise
    from course_lib.teaching.simulator import KernelFault, Run

Case = tuple[Any, ...]
VERIFIER = re.compile(r'\.py":(\d+):\d+\)*: (.*)')
SIMULATED = "compiled for an H100, and simulated on the CPU"


class CuteRunner(Runner):
    """Runs a launcher of CuTe kernels. `budgets` are enforced as well as the exercise's own."""

    language = "CuTe"
    needs = ("cutlass",)
    seconds = 60  # room for a cold disk and a busy machine
    megabytes = 8192
    witnesses = 1
    patience = 0.2
    """The simulator's, so that an endless loop is soon reported."""
    gpu_seconds = 1.5
    """After this long no further case is run on the GPU."""
    capability = (8, 0)
    """On an older GPU than this, the kernel is only simulated."""

    def __init__(self, *budgets: Budget) -> None:
        self.budgets = budgets
        self.prepare()

    def prepare(self) -> None:
        self._results: list[tuple[Any, Case, Any]] = []
        self._how, self._gpu_in_doubt = SIMULATED, False

    def load(self, path: Path) -> ModuleType:
        from course_lib.teaching.simulator.host import lend_a_stream

        lend_a_stream()
        return super().load(path)

    def observe(self, exercise: Exercise, function: Any, case: Case) -> Any:
        # Counting needs a record of every access, which is slow, and has room for only so many.
        given = filter(None, (*self.budgets, exercise.budget))
        budgets = [budget for budget in given if budget.allows(case) < math.inf]

        def launch(*args: Any, warm_up: bool = False) -> Any:
            file = inspect.unwrap(function).__code__.co_filename
            with _in_the_learners_terms(file), device.off_the_default_stream():
                run, result = _simulate(_launcher(function), args, bool(budgets), self.patience)
            _check_streams(function, run)
            for budget in () if warm_up else budgets:
                charge(budget, run, case)  # type: ignore[arg-type]
            return result

        result = _call(exercise, launch, case)
        self._results.append((function, case, result))
        return result

    def finish(self, exercise: Exercise, module: ModuleType, path: Path) -> None:
        if not device.gpu_runs_dsl(self.capability):
            return
        own = [entry[1:] for entry in self._results if entry[0] is getattr(module, exercise.entry)]
        afresh = getattr(import_file(path), exercise.entry)  # It may have kept simulated kernels.
        started, done = time.monotonic(), 0
        for case, result in reversed(own):  # the last cases are the largest
            self._run_on_gpu(exercise, afresh, path, case, result)
            done += 1
            if time.monotonic() - started > self.gpu_seconds:
                break
        self._how += "; run on the GPU" + f" ({done} of the {len(own)} cases)" * (done < len(own))

    def _run_on_gpu(
        self, exercise: Exercise, function: Any, path: Path, case: Case, simulated: Any
    ) -> None:
        def launch(*args: Any, warm_up: bool = False) -> Any:
            with _in_the_learners_terms(str(path)):
                return device.launch_on_gpu(function, *args)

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


class HopperRunner(CuteRunner):
    """For kernels with `wgmma`, which newer cards lack too. Others only simulate them.

    >>> HopperRunner().capability  # an `Exercise` takes it as its runner
    (9, 0)
    """

    capability = (9, 0)

    def finish(self, exercise: Exercise, module: ModuleType, path: Path) -> None:
        if not device.gpu_runs_dsl((10, 0)):
            super().finish(exercise, module, path)


def _call(exercise: Exercise, launch: Callable[..., Any], case: Case) -> Any:
    return exercise.observe(launch, *case) if exercise.observe else launch(*case)


@lru_cache(maxsize=16)
def _launcher(function: Any) -> Any:
    """A check repeats shapes, and compiling is most of its time."""
    from course_lib.teaching.simulator.dsl import arguments, capture

    return arguments.compiled_once_a_shape(function) if capture.decorator_of(function) else function


def _simulate(function: Any, args: Case, trace: bool, patience: float) -> tuple[Run, Any]:
    """One launch, with its warps in a shuffled order so that it cannot rely on any."""
    import torch

    from course_lib.teaching.simulator import Fault, KernelFault, read_only, simulate, unwritten

    def attempt(**options: Any) -> tuple[Run, list[Any]]:
        made = [a.make("cpu") if isinstance(a, Scratch) else a for a in args]
        return simulate(function, *map(marked, args, made), patience=patience, **options), made

    def marked(spec: Any, value: Any) -> Any:
        if isinstance(spec, Scratch):
            return unwritten(value) if spec.fill is None else value
        return read_only(value) if isinstance(value, torch.Tensor) else value

    try:
        run, made = attempt(seed=0, trace=trace)
    except KernelFault as shuffled:
        try:  # A fault is easier to follow when the threads run in order, but a hang is slow.
            if shuffled.kind is not Fault.DEADLOCK:
                attempt()
        except KernelFault as in_order:
            raise _failure(in_order) from None
        raise _failure(shuffled) from None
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
    return run, outputs(args, made, run.result)


def _check_streams(function: Any, run: Run) -> None:
    """Only a `@cute.jit` launcher that is given no stream may use the default one."""
    from course_lib.teaching.simulator.dsl.capture import decorator_of

    has_one = not decorator_of(function) or "stream" in inspect.signature(function).parameters
    if has_one and (stray := [launch.kernel for launch in run.launches if not launch.stream]):
        raise Failed(
            f"`{stray[0]}` was launched on the default stream, where it may overtake the work that "
            "makes its input. Give `launch` PyTorch's current one, as `stream=stream`.",
            kind="default stream",
        )


def _failure(fault: KernelFault) -> Failed:
    line = next((party.line.number for party in fault.parties if party.line), None)
    kind = f"{fault.kind} {fault.element} {[party.action for party in fault.parties]}"
    picture = partial(_draw, fault) if fault.parties else None
    return Failed(str(fault), kind=kind, line=line, picture=picture)


def _draw(thing: Any) -> Any:
    from course_lib.teaching.drawing import draw

    return draw(thing)


@contextmanager
def _in_the_learners_terms(file: str) -> Iterator[None]:
    """Turn a complaint of the DSL's or the simulator's into one about a line of `file`."""
    from cutlass.base_dsl.common import DSLBaseError
    from rich.text import Text

    from course_lib.teaching.simulator.faults import NotModelled, TooMuchWork

    try:
        yield
    except (NotModelled, TooMuchWork) as error:
        raise Failed(str(error)) from error
    except DSLBaseError as error:
        if any(isinstance(cause, NotImplementedError) for cause in learner_code.causes(error)):
            raise  # The stub's own line.
        lines = learner_code.own_lines(error, Path(file))
        if getattr(error, "filename", None) == file and getattr(error, "line", None):
            lines.append(error.line)
        advice = getattr(error, "suggestion", None) or []
        said = [error.message, *([advice] if isinstance(advice, str) else advice)]
        # A failed verification says what is wrong, and where, only in the error that caused it.
        for line, why in VERIFIER.findall(str(getattr(error, "cause", "")))[:1]:
            said, lines = [why], [*lines, int(line)]
        # The assembler's complaints come in a terminal's colours, with the path of our copy.
        message = Text.from_ansi("\n".join(said)).plain.replace(file, Path(file).name)
        raise Failed(
            f"The CuTe DSL refuses your code:\n{learner_code.clip(message)}",
            kind=f"compile {said[0]}",
            line=lines[-1] if lines else None,
        ) from None
