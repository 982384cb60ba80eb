"""Letting Run All finish where Triton or the DSL is not installed.

A cell that fails for want of one is reported as skipped, with the way to get it. So is a later cell
that needs a name which a skipped cell would have defined. Any other error is left as it is.
"""

import symtable
from types import TracebackType
from typing import Any

from course_lib.teaching import machine
from course_lib.teaching.checking.result import Result
from course_lib.teaching.display import pages


class CellSkipper:
    def __init__(self, missing: list[str]) -> None:
        self.missing = missing
        self.undefined: set[str] = set()

    def explains(self, error: BaseException | None) -> bool:
        if isinstance(error, NameError):
            return error.name in self.undefined
        if isinstance(error, ImportError) and (error.name or "").split(".")[0] in self.missing:
            return True
        # `topk` quotes the import's error when it is asked for a backend that is not here.
        words = str(error)
        return "ModuleNotFoundError" in words and any(name in words for name in self.missing)

    def on_error(
        self, shell: Any, kind: type, error: BaseException, trace: TracebackType, **options: Any
    ) -> None:
        if self.explains(error):
            result = Result("this cell", "skipped", machine.why_unavailable(self.missing))
            pages.show(str(result), html=pages.card(result, None))
        else:
            shell.showtraceback((kind, error, trace), **options)

    def after_cell(self, outcome: Any) -> None:
        if outcome and self.explains(outcome.error_in_exec):
            outcome.error_in_exec = None
            code = pages.shell().transform_cell(outcome.info.raw_cell)
            symbols = symtable.symtable(code, "<cell>", "exec").get_symbols()
            self.undefined |= {s.get_name() for s in symbols if s.is_assigned() or s.is_imported()}


def install(shell: Any) -> None:
    """Changes nothing on a machine that has both languages."""
    missing = [name for name in machine.LINUX_ONLY if not machine.is_installed(name)]
    if missing and not shell.custom_exceptions:
        skipper = CellSkipper(missing)
        shell.set_custom_exc((Exception,), skipper.on_error)
        shell.events.register("post_run_cell", skipper.after_cell)
