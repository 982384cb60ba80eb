"""The API reference's pages, as Markdown, which is what the docstrings are written in."""

import contextlib
import functools
import inspect
import re
import sys
from collections.abc import Iterator
from importlib import import_module
from pathlib import Path
from types import ModuleType
from typing import Any

from sphinx.errors import PycodeError
from sphinx.pycode import ModuleAnalyzer
from sphinx.util.inspect import stringify_signature

from website import names
from website.examples import Example, Examples
from website.public import MODULES

_NO_PROMISE = "*Apart from what the manual shows, this module may change in any release.*"


def _markdown(docstring: str) -> str:
    return re.sub(r"^>>> .*(\n.+)*", "```pycon\n\\g<0>\n```", docstring, flags=re.MULTILINE)


def _function(thing: Any) -> Any:
    """The Python function inside a decorated one, such as a kernel; None for anything else."""
    if type(thing).__module__.startswith("triton"):
        thing = getattr(thing, "fn", None)
    thing = inspect.unwrap(thing) if callable(thing) and not inspect.isclass(thing) else thing
    return thing if inspect.isroutine(thing) else None


def _signature(thing: Any, *, method: bool = False) -> str:
    try:
        signature = inspect.signature(thing)
        if type(thing).__module__.startswith("course_lib"):  # as `size`, which also takes a mode
            answer = signature.return_annotation
            signature = inspect.signature(thing.__call__).replace(return_annotation=answer)
    except (TypeError, ValueError):
        return ""
    kept = [p for p in signature.parameters.values() if not method or p.name not in ("self", "cls")]
    text = stringify_signature(
        signature.replace(parameters=kept),
        show_return_annotation=not inspect.isclass(thing),
        unqualified_typehints=True,
    )
    return re.sub(r"<[^<>]*>", "...", text)  # a default with no repr


def _directive(kind: str, heading: str, parts: list[str], depth: int = 0) -> str:
    fence = "`" * (6 - depth)
    return "\n\n".join([f"{fence}{{py:{kind}}} {heading}", *filter(None, parts), fence])


def _members(cls: type) -> Iterator[str]:
    for name, member in vars(cls).items():
        if name.startswith("_") and name not in ("__call__", "__getitem__"):
            continue
        if isinstance(member, property | functools.cached_property):
            yield _directive("property", name, [_markdown(inspect.getdoc(member) or "")], 1)
        elif function := _function(getattr(cls, name, None)):
            text = _markdown(inspect.getdoc(function) or "")
            yield _directive("method", name + _signature(function, method=True), [text], 1)
    for name, text in _attribute_notes(cls.__module__, cls.__qualname__).items():
        yield _directive("attribute", name, [_markdown(text)], 1)


def _attribute_notes(module: str, scope: str = "") -> dict[str, str]:
    """The strings that stand under assignments."""
    with contextlib.suppress(PycodeError):
        notes = ModuleAnalyzer.for_module(module).find_attr_docs()
        return {name: "\n".join(lines) for (where, name), lines in notes.items() if where == scope}
    return {}


def _constant(module: str, name: str, value: Any) -> list[str]:
    homes = [m for m in [module, *sys.modules] if m.startswith("course_lib")]
    notes = (_attribute_notes(m).get(name) for m in homes if name in vars(sys.modules[m]))
    shown = list(value) if isinstance(value, dict) else value
    plain = len(repr(shown)) < 400 and " at 0x" not in repr(shown)
    label = "Its keys are" if isinstance(value, dict) else "It is"
    return [_markdown(next(filter(None, notes), "")), f"{label} `{shown!r}`." * plain]


def _borrowed(example: Example, root: Path) -> str:
    place = example.source.relative_to(root).as_posix()
    where = f"`{place}`" if place.endswith(".py") else f"[](../{place})"
    language = "pycon" if example.text.startswith(">>>") else "python"
    return f"As used in {where}:\n\n```{language}\n{example.text.strip()}\n```"


def _entry(module: ModuleType, name: str, examples: Examples, root: Path) -> str:
    thing = getattr(module, name)
    function, members = _function(thing), []
    if isinstance(thing, ModuleType):
        return _directive("data", f"{name}\n:no-index:", [_markdown(inspect.getdoc(thing) or "")])
    if inspect.isclass(thing) and thing.__module__.startswith("course_lib"):
        kind, heading, members = "class", name + _signature(thing), list(_members(thing))
        parts = [_markdown(inspect.cleandoc(thing.__doc__ or ""))]
    elif function:
        kind, heading = "function", name + _signature(getattr(thing, "fn", thing))
        parts = [_markdown(inspect.getdoc(function) or "")]
    else:
        kind, heading, parts = "data", name, _constant(module.__name__, name, thing)
    if "```pycon" not in "".join(parts + members) and (example := examples.of(name, thing)):
        parts.append(_borrowed(example, root))
    return _directive(kind, heading, parts + members)


def pages(root: Path) -> dict[str, str]:
    """Each module's page, by its file's path among the site's sources."""
    listed = names.by_module(root)
    examples, written = Examples(root), {}
    homes: dict[tuple[str, int], str] = {}
    for module_name, members in listed.items():
        module, public = import_module(module_name), module_name in MODULES
        parts = [
            f"# {module_name}",
            f"```{{py:module}} {module_name}\n```",
            _NO_PROMISE * (not public),
        ]
        parts.append(_markdown(inspect.getdoc(module) or ""))
        elsewhere = []
        for name in members:
            home = homes.setdefault((name, id(getattr(module, name))), module_name)
            if home == module_name:
                parts.append(_entry(module, name, examples, root))
            else:
                elsewhere.append(f"{{py:obj}}`~{home}.{name}`")
        if elsewhere:
            parts.append(f"These can be imported from here too: {', '.join(elsewhere)}.")
        written[f"{'api' if public else 'internals'}/{module_name}.md"] = "\n\n".join(parts) + "\n"
    return written
