"""Waiting for a module to be imported, so that `setup()` need not load a kernel language itself."""

import importlib.util
import sys
from collections.abc import Callable
from importlib.machinery import ModuleSpec
from types import ModuleType
from typing import Any


def when_imported(name: str, action: Callable[[], object]) -> None:
    """Run `action` as soon as the module `name` has been imported: now, if it has been."""
    if sys.modules.get(name):
        action()
    else:
        sys.meta_path.insert(0, _Watch(name, action))


class _Watch:
    """A finder that lets the others find the module, and adds a step to their loader."""

    def __init__(self, name: str, action: Callable[[], object]) -> None:
        self.name, self.action, self.searching = name, action, False

    def find_spec(self, name: str, *_: Any) -> ModuleSpec | None:
        if name != self.name or self.searching:
            return None
        self.searching = True
        try:
            spec: Any = importlib.util.find_spec(name)
        finally:
            self.searching = False
        if spec and spec.loader:
            execute = spec.loader.exec_module

            def execute_and_act(module: ModuleType) -> None:
                execute(module)
                if self in sys.meta_path:
                    sys.meta_path.remove(self)
                    self.action()

            spec.loader.exec_module = execute_and_act
        return spec
