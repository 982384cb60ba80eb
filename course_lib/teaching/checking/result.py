"""What a check found."""

import textwrap
from dataclasses import dataclass, field
from typing import Literal

Status = Literal["passed", "failed", "todo", "skipped"]
LABELS: dict[Status, str] = {
    "passed": "✓ passed",
    "failed": "✗ failed",
    "todo": "○ to do",
    "skipped": "- skipped",
}


@dataclass
class Result:
    """All text, so that it can leave the worker as JSON. What does not apply is empty."""

    name: str
    status: Status
    message: str = ""
    how: str = ""
    case: str = ""
    expected: str = ""
    actual: str = ""
    likely: list[str] = field(default_factory=list)
    traceback: str = ""
    printed: str = ""
    stopped: bool = False
    """The worker crashed, or went over a limit. Another time it may not, so this is not cached."""
    evidence: str = field(default="", repr=False)
    """The pickled (expected, actual, *case) for the exercise's picture, in base64."""
    png: str = field(default="", repr=False)
    """A picture that the worker drew, in base64."""

    def details(self) -> list[tuple[str, str]]:
        """The labelled parts of the explanation, in reading order."""
        parts = [
            ("input", self.case),
            ("expected", self.expected),
            ("yours", self.actual),
            *(("likely mistake", sentence) for sentence in self.likely),
            ("your lines", self.traceback),
            ("you printed", self.printed),
        ]
        return [(label, text) for label, text in parts if text]

    def __str__(self) -> str:
        lines = [f"{LABELS[self.status]}: {self.name}", textwrap.indent(self.message, "  ")]
        for label, text in self.details():
            lines.append(f"  {label:<16}{textwrap.indent(text, ' ' * 18).lstrip()}")
        return "\n".join([*lines, f"  ({self.how})"] if self.how else lines)

    def _ipython_display_(self) -> None:
        """`check` has shown it already, so as a cell's last value it shows nothing more."""
