"""Loads a second copy of a kernel's module, in which `import cutlass` gives the stand-ins.

The copy has its own `__import__`, so nothing changes for any other code in the process, and it
makes no difference whether the real DSL is installed.
"""

import ast
import builtins
import linecache
import sys
from collections.abc import Sequence
from functools import cache
from importlib import import_module
from importlib.util import resolve_name
from itertools import count
from pathlib import Path
from types import ModuleType
from typing import Any

import course_lib

from . import arithmetic, hardware
from .faults import NotModelledName
from .rewrite import SUPPORT, rewrite
from .stand_ins import MODULES

LIBRARY = Path(course_lib.__file__).parent
BACKEND = "course_lib.topk.cute_backend"
HELPERS = "course_lib.topk.cute_helpers"
FILES: set[str] = set()  # Every file that has been loaded for the simulator.

_copies: dict[str, ModuleType] = {f"{HELPERS}.instructions": hardware}
_serial = count()


def load_file(path: str | Path) -> ModuleType:
    """The simulator's copy of a Python file, read afresh."""
    module = _empty_module(f"file_{next(_serial)}", Path(path))
    linecache.checkcache(str(path))
    execute(ast.parse(Path(path).read_bytes(), str(path)), str(path), vars(module))
    return module


def load_module(name: str) -> Any:
    """The module of this name, as simulated code sees it."""
    if name.partition(".")[0] == "cutlass" or name in MODULES:
        if name not in MODULES:
            raise NotModelledName(f"`{name}`")
        return MODULES[name]
    if name not in _copies and uses_dsl(name):
        path = _source(name)
        assert path
        module = _copies[name] = _empty_module(name, path)
        module.__package__ = name if path.stem == "__init__" else name.rpartition(".")[0]
        try:
            execute(ast.parse(path.read_bytes()), str(path), vars(module))
        except BaseException:
            del _copies[name]
            raise
    return _copies.get(name) or import_module(name)


def resolve(qualified: str) -> Any:
    """The simulator's copy of "module:name"."""
    module, _, name = qualified.partition(":")
    found = load_module(module)
    for part in name.split("."):
        found = getattr(found, part)
    return found


def execute(tree: ast.Module, file: str, namespace: dict[str, Any]) -> None:
    FILES.add(file)
    namespace["__builtins__"] = BUILTINS
    exec(compile(rewrite(tree), file, "exec", dont_inherit=True), namespace)


def _empty_module(name: str, path: Path) -> ModuleType:
    module = ModuleType(f"simulated:{name}")
    module.__file__ = str(path)
    sys.modules[module.__name__] = module  # `dataclasses` looks for it there.
    return module


def _source(name: str) -> Path | None:
    """The file of a `course_lib` module, found without importing its packages."""
    if name.partition(".")[0] != "course_lib":
        return None
    path = LIBRARY.joinpath(*name.split(".")[1:])
    return next((p for p in (path / "__init__.py", path.with_suffix(".py")) if p.is_file()), None)


@cache
def uses_dsl(name: str) -> bool:
    """Whether this is a module of `course_lib` that holds device code."""
    path = _source(name)
    if path is None or f"{name}.".startswith((f"{BACKEND}.", f"{HELPERS}.")):
        return path is not None
    imported = []
    for node in ast.parse(path.read_bytes()).body:
        if isinstance(node, ast.Import):
            imported += [alias.name for alias in node.names]
        elif isinstance(node, ast.ImportFrom):
            imported += [f"{node.module}.{alias.name}" for alias in node.names]
    return any(module.startswith(("cutlass", BACKEND, HELPERS)) for module in imported)


class _Package(ModuleType):
    """A `course_lib` module whose submodules, too, are the ones that simulated code should see."""

    def __getattr__(self, name: str) -> Any:
        vars(self)[name] = found = self._find(name)
        return found

    def _find(self, name: str) -> Any:
        child = f"{self.__name__}.{name}"
        if _source(child) and (uses_dsl(child) or not hasattr(load_module(self.__name__), name)):
            return (
                _Package(child)
                if LIBRARY.joinpath(*child.split(".")[1:]).is_dir()
                else load_module(child)
            )
        found = getattr(load_module(self.__name__), name)
        return _Package(child) if _source(child) and isinstance(found, ModuleType) else found


def _import(
    name: str, scope: Any = None, _: object = None, fromlist: Sequence[str] = (), level: int = 0
) -> Any:
    if level:
        name = resolve_name("." * level + name, scope["__package__"])
    root = name.partition(".")[0]
    if root == "course_lib":
        return (
            load_module(name) if "*" in (fromlist or ()) else _Package(name if fromlist else root)
        )
    if root == "cutlass" or name in MODULES:
        module = load_module(name)
        for member in fromlist or ():
            if member != "*":
                getattr(module, member)  # Fails with the reason, which `import` would hide.
        return module if fromlist else MODULES[root]
    return builtins.__import__(name, scope, None, fromlist)


BUILTINS = {
    **vars(builtins),
    **SUPPORT,
    "__import__": _import,
    "max": arithmetic.maximum,
    "min": arithmetic.minimum,
}
