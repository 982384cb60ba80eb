"""Comparing a learner's file with the finished answer. Runs inside the worker."""

import base64
import contextlib
import copy
import inspect
import json
import pickle
from collections.abc import Callable
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from course_lib.teaching.checking import learner_code, ready_made
from course_lib.teaching.checking.exercise import Exercise
from course_lib.teaching.checking.learner_code import clip
from course_lib.teaching.checking.result import Result
from course_lib.teaching.checking.runner import Failed, equal
from course_lib.teaching.checking.search import Case, smallest_failing


class OverBudget(Failed):
    """The result is right, so showing it beside the expected one would be no help."""


@dataclass
class Outcome:
    """What one call did: it returned `value` or raised `error`."""

    value: Any = None
    error: BaseException | None = None
    printed: str = ""

    @classmethod
    def of(cls, function: Callable[..., Any], *arguments: Any) -> "Outcome":
        printed = learner_code.Printed()
        try:
            with contextlib.redirect_stdout(printed), contextlib.redirect_stderr(printed):
                return cls(function(*arguments), None, printed.getvalue())
        except BaseException as error:
            return cls(None, error, printed.getvalue())

    def __str__(self) -> str:
        if self.error:
            return f"raises {type(self.error).__name__}"
        return clip(Outcome.of(repr, self.value).value or f"an unprintable {type(self.value)}")

    def resembles(self, other: "Outcome") -> bool:
        if self.error or other.error:
            kinds = [(type(e), getattr(e, "kind", "")) for e in (self.error, other.error)]
            return kinds[0] == kinds[1]
        return bool(Outcome.of(equal, self.value, other.value).value) or str(self) == str(other)


@dataclass
class Trial:
    """One case, both outcomes, and what is wrong with the learner's, if anything."""

    case: Case
    expected: Outcome
    actual: Outcome
    fault: BaseException | None


class Judge:
    """Judges one file. `announce` hears of each case before it runs, in case it never ends."""

    def __init__(
        self, exercise: Exercise, path: Path, scratch: Path, announce: Callable[[str], None]
    ) -> None:
        self.exercise, self.path, self.scratch, self.announce = exercise, path, scratch, announce
        self.runner = exercise.runner
        self.trials: list[Trial] = []
        self.spending = self.printed_on_import = ""
        self.share_spent = 0.0  # of its budget, by the case that came nearest

    def verdict(self, pictures: bool, diagnose: bool) -> Result:
        exercise = self.exercise
        loaded = Outcome.of(self.load)
        if loaded.error:
            return self.failure(loaded.error, loaded.printed, pictures)

        self.printed_on_import = loaded.printed

        def fails(case: Case) -> bool:
            self.trials.append(self.trial(case))
            return self.trials[-1].fault is not None

        for cases in (exercise.cases(), exercise.extra_cases):
            case = smallest_failing(cases, fails, exercise.max_examples)
            if case is not None:
                trial = next(t for t in reversed(self.trials) if t.case is case and t.fault)
                return self.explain(trial, pictures, diagnose)
        if not self.trials:
            raise ValueError(f"{exercise.name} has no cases")
        self.announce("")
        finished = Outcome.of(self.runner.finish, exercise, loaded.value, self.path)
        if finished.error:
            return self.failure(finished.error, "", pictures)
        message = f"Right on {len(self.trials)} case{'s' * (len(self.trials) > 1)}{self.spending}."
        return Result(exercise.name, "passed", message, self.runner.how())

    def load(self) -> Any:
        module = self.runner.load(self.path)
        if not hasattr(module, self.exercise.entry):
            raise Failed(f"Your file does not define `{self.exercise.entry}`. Was it renamed?")
        ready_made.refuse_mentions(self.exercise, module, self.path)
        self.function = getattr(module, self.exercise.entry)
        return module

    def run(self, function: Any, case: Case) -> Outcome:
        return Outcome.of(self.runner.observe, self.exercise, function, case)

    def run_watched(self, case: Case) -> Any:
        with ready_made.refusing_calls(self.exercise, self.path):
            return self.runner.observe(self.exercise, self.function, case)

    def trial(self, case: Case) -> Trial:
        exercise = self.exercise
        self.announce(self.describe(case))
        if exercise.reference:
            expected = Outcome.of(exercise.reference, *copy.deepcopy(case))
        else:
            expected = self.run(self.runner.resolve(exercise.answer), case)
        if expected.error and not isinstance(expected.error, exercise.raises):
            raise RuntimeError(f"the finished answer fails on {case!r}") from expected.error
        # Watching calls is slow, so kernels, whose source names all that they call, are spared it.
        watched = self.runner.language == "Python" and len(self.trials) < 8
        actual = Outcome.of(self.run_watched, case) if watched else self.run(self.function, case)
        return Trial(case, expected, actual, Outcome.of(self.compare, case, expected, actual).error)

    def compare(self, case: Case, expected: Outcome, actual: Outcome) -> None:
        """Raise what is wrong with `actual`."""
        exercise = self.exercise
        if expected.error:
            refusal = next(kind for kind in exercise.raises if isinstance(expected.error, kind))
            if isinstance(actual.error, refusal):
                return
            raise actual.error or Failed(f"This input should be refused: {expected.error}")
        if actual.error:
            raise actual.error
        if actual.value is None and expected.value is not None:
            raise Failed("Your code returned None. Is a `return` missing?")
        try:
            if exercise.same and not exercise.same(expected.value, actual.value):
                raise Failed("Your result differs from the expected one.")
            if exercise.law and exercise.law(actual.value, *case) is False:
                raise Failed("Your result breaks the law in the exercise's statement.")
            self.charge(case, actual.value)
        except AssertionError as broken:
            raise Failed(f"Your result is not right: {broken}") from None
        except (TypeError, AttributeError, ValueError, LookupError) as error:
            raise Failed(f"Your result is not of the expected form ({error}).") from error

    def charge(self, case: Case, value: Any) -> None:
        if budget := self.exercise.budget:
            limit = budget.allows(case)
            cost = budget.cost(value, *case)
            account = budget.account(cost, limit)
            if cost > limit:
                raise OverBudget(f"The result is right, but over budget ({account}).")
            if (share := cost / limit if limit else 0) >= self.share_spent:
                self.spending = f", and within budget (at its tightest, {account})"
                self.share_spent = share

    def describe(self, case: Case) -> str:
        if self.exercise.describe:
            return clip(self.exercise.describe(*case))
        if not self.exercise.observe:
            return clip(f"{self.exercise.entry}({', '.join(map(repr, case))})")
        names = list(inspect.signature(self.exercise.observe).parameters)[1:]
        if len(names) < len(case):
            return clip(", ".join(map(repr, case)))
        return clip(", ".join(f"{n}={value!r}" for n, value in zip(names, case, strict=False)))

    def show(self, outcome: Outcome) -> str:
        """For a budget, `observe` adds its counts in a dict that the learner never returned."""
        if self.exercise.budget and self.exercise.observe and isinstance(outcome.value, dict):
            return "; ".join(f"{name}: {Outcome(part)}" for name, part in outcome.value.items())
        return str(outcome)

    def failure(self, error: BaseException, printed: str, pictures: bool) -> Result:
        lines = learner_code.own_lines(error, self.path)
        result = Result(self.exercise.name, "failed", learner_code.explain(error))
        result.how, result.printed = self.runner.how(), clip(self.printed_on_import + printed)
        result.traceback = learner_code.quote_lines(self.path, lines)
        result.stopped = learner_code.out_of_memory(error)
        for cause in learner_code.causes(error):
            if isinstance(cause, NotImplementedError) and result.traceback.endswith(
                "raise NotImplementedError"
            ):
                result.status, result.message = "todo", "A part is still to be written."
        drawn = pictures and isinstance(error, Failed) and error.picture
        if figure := drawn and Outcome.of(drawn).value:  # Where none can be drawn, words must do.
            from course_lib.teaching.png import png_text

            result.png = png_text(figure)
        return result

    def explain(self, trial: Trial, pictures: bool, diagnose: bool) -> Result:
        assert trial.fault
        result = self.failure(trial.fault, trial.actual.printed, pictures)
        if (
            result.status == "todo"
            or result.stopped
            or getattr(trial.fault, "kind", "") == "shortcut"
        ):
            return result
        result.case = self.describe(trial.case)
        # Beside a fault that the runner found, or a kernel's error, the expected value is no help.
        stopping = Failed if self.runner.language == "Python" else BaseException
        comparable = self.exercise.same and not isinstance(trial.actual.error, stopping)
        if not isinstance(trial.fault, OverBudget):
            if comparable or trial.expected.error:
                result.expected = self.show(trial.expected)
            if not trial.actual.error:
                result.actual = self.show(trial.actual)
        if isinstance(trial.fault, Failed) and trial.fault.excerpts:
            result.expected, result.actual = trial.fault.excerpts
        if pictures and self.exercise.picture and not (trial.actual.error or trial.expected.error):
            # The notebook draws it, having matplotlib loaded. Not all that a learner makes pickles.
            evidence = (trial.expected.value, trial.actual.value, *trial.case)
            result.evidence = base64.b64encode(
                Outcome.of(pickle.dumps, evidence).value or b""
            ).decode()
        if diagnose and not self.runner.spent():
            # Should time run out while the mistakes are tried, this verdict stands.
            (self.scratch / "verdict").write_text(json.dumps(asdict(result)))
            result.likely = self.matching_mistakes(trial)
        return result

    def matching_mistakes(self, smallest: Trial) -> list[str]:
        """The listed mistakes that behave as the learner's code does.

        Many wrong answers agree on the smallest case, so the largest ones tried must agree too.
        """
        others = sorted(self.trials, key=lambda trial: -len(repr(trial.case)))
        witnesses = [smallest, *others[: self.runner.witnesses]]
        matches = []
        for number, mistake in enumerate(self.exercise.mistakes):
            path = self.scratch / f"mistake_{number}.py"
            path.write_text(mistake.apply(self.exercise.solution()), encoding="utf-8")
            wrong = getattr(Outcome.of(self.runner.load, path).value, self.exercise.entry, None)
            if wrong and all(t.actual.resembles(self.run(wrong, t.case)) for t in witnesses):
                matches.append((mistake.why, wrong))
        if len(matches) > 1 and self.runner.witnesses:
            matches = self.closest(matches)
        return [why for why, _ in matches]

    def closest(self, matches: list[tuple[str, Any]]) -> list[tuple[str, Any]]:
        """Of mistakes that all fit so far, those that fit best on the cases still untried."""
        cases = self.exercise.cases()
        listed = [] if hasattr(cases, "flatmap") else list(cases)
        spread = listed[:: len(listed) // self.runner.witnesses + 1]
        later = [(c, self.run(self.function, c)) for c in (*spread, *self.exercise.extra_cases)]
        fits = [sum(got.resembles(self.run(wrong, c)) for c, got in later) for _, wrong in matches]
        return [match for match, fit in zip(matches, fits, strict=True) if fit == max(fits)]
