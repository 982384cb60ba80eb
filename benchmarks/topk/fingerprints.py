"""What a stored result was measured on: a digest of each part of the library's source."""

import ast
import functools
import hashlib
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import course_lib.topk

PACKAGE = Path(course_lib.topk.__file__).parent
# The select kernel's prologue. No kernel that is compiled for whole rows has any of this code.
WINDOWS = ["cute_backend/kernels/varlen.py", "cute_backend/kernels/select/fitting.py"]
PARTS = {
    "CuTe kernels": ["cute_backend", "cute_helpers", "formats.py", "integers.py", "ranges.py"],
    "Triton kernels": ["triton_backend", "triton_helpers", "integers.py", "ranges.py"],
    "kernels of topk_varlen": [*WINDOWS, "varlen.py"],
    "kernels of sample": ["sampling"],
    "kernels of knn": ["neighbours", "cute_helpers/keys.py"],
    "code that launches them": [
        f"{name}.py"
        for name in ("api", "dispatch", "gradients", "launching", "shortcuts", "torch_op")
    ],
}


def files_of(part: str) -> list[Path]:
    paths = [PACKAGE / name for name in PARTS[part]]
    windows = {PACKAGE / name for name in WINDOWS}
    return [file for path in paths for file in sorted({*path.rglob("*.py")} - windows) or [path]]


def meaning_of(source: str) -> str:
    """Code without its comments, docstrings and layout, alike in every version of Python."""
    words = []
    waiting: list[Any] = [ast.parse(source)]
    while waiting:
        match waiting.pop():
            case ast.Expr(value=ast.Constant(value=str())) | ast.Constant(value="") | None:
                pass  # only some versions put empty strings in an f-string
            case ast.AST() as node:
                words.append(type(node).__name__)
                waiting += ["end", *(value for _, value in ast.iter_fields(node))]
            case list() as nodes:
                waiting += nodes
            case value:
                words.append(repr(value))
    return " ".join(words)


@functools.cache
def fingerprints() -> dict[str, str]:
    def digest(part: str) -> str:
        meanings = [meaning_of(file.read_text(encoding="utf-8")) for file in files_of(part)]
        return hashlib.sha256(repr(meanings).encode()).hexdigest()[:16]

    return {part: digest(part) for part in PARTS}


def changed_since(record: dict[str, Any], parts: Sequence[str]) -> list[str]:
    """Those of `parts` that are not what they were when `record` was measured."""
    then = record.get("sources", {})
    return [part for part in parts if then.get(part) != fingerprints()[part]]
