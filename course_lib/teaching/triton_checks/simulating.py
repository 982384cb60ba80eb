"""One case of a Triton exercise in the simulator, with whatever goes wrong put as a `Failed`."""

from __future__ import annotations

import sys
from functools import partial
from typing import Any

from torch import Tensor
from triton.compiler.errors import CompilationError

from course_lib.teaching.checking.exercise import Exercise
from course_lib.teaching.checking.runner import Failed
from course_lib.teaching.kernel_checks import comparing
from course_lib.teaching.kernel_checks.budgets import charge
from course_lib.teaching.kernel_checks.tensors import copy_to
from course_lib.teaching.simulator.faults import KernelFault, NotModelled, TooMuchWork
from course_lib.teaching.triton_checks.compiler import refusal
from course_lib.teaching.triton_checks.results import (
    Unsound,
    address_of,
    nearest_store,
    require_sound,
)
from course_lib.teaching.triton_trace.launches import line_in
from course_lib.teaching.triton_trace.memory import Memory
from course_lib.teaching.triton_trace.records import Trace
from course_lib.teaching.triton_trace.tracing import watched


def call(exercise: Exercise, function: Any, case: tuple[Any, ...]) -> Any:
    return exercise.observe(function, *case) if exercise.observe else function(*case)


def simulate_case(exercise: Exercise, function: Any, case: tuple[Any, ...]) -> Any:
    """What `function` returns for a copy of `case`, if it keeps the rules and the budget."""
    given, memory = copy_to("cpu", case), Memory()
    file = getattr(sys.modules.get(function.__module__), "__file__", "")
    try:
        with watched(given, memory) as trace:
            result = call(exercise, function, given)
        require_sound(result, trace, memory)
    except CompilationError as error:
        failure = refusal(error, file)
        raise failure from failure.__cause__
    except KernelFault as fault:
        kind = f"{fault.kind} at {fault.buffer}[{fault.element}]"
        picture = _picture(trace, fault.buffer, fault.element)
        raise Failed(str(fault), kind=kind, line=_blamed(fault, file), picture=picture) from None
    except (NotModelled, TooMuchWork) as error:
        raise Failed(str(error), kind=type(error).__name__) from None
    except Failed as failure:
        if isinstance(failure, Unsound) and (store := failure.store):
            failure.line = line_in(file, store.line)
            failure.picture = _picture(trace, store.argument.name, failure.element)
        elif isinstance(failure.__cause__, KernelFault):  # The exercise has reworded it.
            failure.line = _blamed(failure.__cause__, file)
        raise
    comparing.culprits[:] = [partial(_culprit, trace, file)]
    charge(exercise.budget, trace, case)
    return result


def _blamed(fault: KernelFault, file: str) -> int | None:
    return next(filter(None, (line_in(file, party.line) for party in fault.parties)), None)


def _culprit(trace: Trace, file: str, result: Tensor, index: Any) -> tuple[str, int | None] | None:
    store = nearest_store(trace, result, address_of(result, index))
    return (str(store), line_in(file, store.line)) if store and not store.distance else None


def _picture(trace: Trace, name: str | None, element: int | None) -> Any:
    """A function that draws the accesses around one element of an argument, if they can be seen."""

    def draw() -> Any:
        from course_lib.teaching.drawing.kernel_traffic import draw_accesses

        ours = [access for access in trace.accesses if access.argument.name == name]
        misses = [abs(a.offsets[a.mask] - element).min(initial=2**62) for a in ours]
        nearest = [access for access, miss in zip(ours, misses, strict=True) if miss == min(misses)]
        return draw_accesses(trace, around=nearest[-1]) if nearest else None

    small = all(launch.snapshot.fits for launch in trace.launches)
    return draw if name and element is not None and small else None
