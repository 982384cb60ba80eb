"""The site's sources: the repository's own pages, and the few that only the site has."""

import re
import shutil
from pathlib import Path

from website import reference

LINKED_FOLDERS = [
    "docs",
    "notebooks",
    "exercises",
    "solutions",
    "course_lib",
    "benchmarks",
    "tests",
    "website",
]
_EXERCISE_LINK = re.compile(r'(href=\\"\.\./exercises/\w+)/(\w+)\.py')
_LESSON_LINK = re.compile(r'(href=\\"\w+)\.ipynb')


def gather(root: Path, folder: Path) -> None:
    """Fill `folder` with the sources. Files keep their places, so links between them hold."""
    for name in LINKED_FOLDERS:
        if (root / name).is_dir():
            shutil.copytree(
                root / name, folder / name, ignore=shutil.ignore_patterns("__pycache__")
            )
    for path in root.iterdir():
        if path.is_file() and not path.name.startswith("."):
            shutil.copy(path, folder)

    for lesson in folder.glob("exercises/*/"):
        _write_exercises(lesson)
    for notebook in folder.glob("notebooks/*.ipynb"):  # Sphinx leaves HTML outputs as they are
        text = _EXERCISE_LINK.sub(r"\1.html#\2", notebook.read_text(encoding="utf-8"))
        notebook.write_text(_LESSON_LINK.sub(r"\1.html", text), encoding="utf-8")
    for name, page in reference.pages(root).items():
        (folder / name).parent.mkdir(exist_ok=True)
        (folder / name).write_text(page, encoding="utf-8")
    _write_front_page(folder)


def _write_exercises(lesson: Path) -> None:
    """One page with a lesson's stubs, for its checks to link to."""
    parts = [f"# Exercises of lesson {lesson.name[:2]}"]
    for stub in sorted(lesson.glob("*.py")):
        parts.append(f'<span id="{stub.stem}"></span>\n\n## {stub.name}')
        parts.append(f"```{{literalinclude}} {lesson.name}/{stub.name}\n```")
    lesson.with_suffix(".md").write_text("\n\n".join(parts) + "\n", encoding="utf-8")


def _write_front_page(folder: Path) -> None:
    """The README, with the navigation."""
    menus = {
        "Lessons": "notebooks/*.ipynb",
        "Manual": "docs/*.md",
        "API reference": "api/*.md",
        "Exercise files": "exercises/*.md",
        "Internals": "internals/*.md",
        "Project": "*.md",
    }
    readme = folder / "README.md"
    page = text = readme.read_text(encoding="utf-8")
    for caption, pattern in menus.items():
        paths = [p.relative_to(folder) for p in folder.glob(pattern) if p != readme]
        paths.sort(key=lambda path: path.stem)
        if entries := "\n".join(path.as_posix() for path in paths):
            page += f"\n```{{toctree}}\n:hidden:\n:caption: {caption}\n\n{entries}\n```\n"
    (folder / "index.md").write_text(page, encoding="utf-8")
    # The README stays too, out of the menus and the search, for the pages that link to it.
    readme.write_text(f"---\norphan: true\nnosearch: true\n---\n{text}", encoding="utf-8")
