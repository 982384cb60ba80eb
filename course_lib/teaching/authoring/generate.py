"""Writing exercises/ and solutions/ from the catalog and the library."""

import pkgutil
import subprocess
import sys
import tempfile
import textwrap
from pathlib import Path

from course_lib.teaching import material
from course_lib.teaching.authoring import excerpt
from course_lib.teaching.checking.exercise import KINDS, Exercise, Lesson
from course_lib.teaching.errors import CourseError


def _docstring(*paragraphs: str) -> str:
    """Long lines are wrapped; indented ones, which are code or tables, are left alone."""
    lines = "\n\n".join(paragraphs).splitlines()
    text = "\n".join(line if line[:1] == " " else textwrap.fill(line, 96) for line in lines)
    return '"""' + text.replace("\\", "\\\\").replace('"""', '\\"\\"\\"') + '\n"""\n\n'


def _prediction(exercise: Exercise) -> tuple[str, str]:
    truth = pkgutil.resolve_name(exercise.answer)()
    if not isinstance(truth, dict):
        return "prediction = ...\n", f"prediction = {truth!r}\n"
    blanks = "".join(f"{question!r}: ...,\n" for question in truth)
    answers = "".join(f"{question!r}: {value!r},\n" for question, value in truth.items())
    return f"prediction = {{\n{blanks}}}\n", f"prediction = {{\n{answers}}}\n"


def _code(exercise: Exercise) -> tuple[str, str]:
    written = [excerpt.locate(name) for name in exercise.written]
    shown = [excerpt.locate(exercise.qualified(name)) for name in exercise.shows]
    roots = [excerpt.locate(exercise.answer), *written, *shown]
    definitions = excerpt.gather(roots, written)
    imports = "\n".join([*excerpt.imports_for(definitions), *exercise.imports])
    solution = "\n\n\n".join([imports, *(definition.text for definition in definitions)]) + "\n"
    if exercise.start:
        return exercise.start.apply(solution), solution

    texts = {definition: definition.text for definition in definitions}
    for definition in written:
        names = [n.partition(":")[2] for n in exercise.written if excerpt.locate(n) == definition]
        methods = [name.partition(".")[2] for name in names if "." in name]
        texts[definition] = excerpt.blank(definition, methods)
    # A private helper that only the blanked bodies used is a part of the answer, so it goes too.
    kept = list(dict.fromkeys(roots))
    for definition in kept:
        needed = excerpt.global_names(texts[definition])
        kept += [other for other in definitions if other.name in needed and other not in kept]
    return "\n\n\n".join([imports, *(texts[d] for d in definitions if d in kept)]) + "\n", solution


def _files(exercise: Exercise) -> dict[Path, str]:
    stub, solution = _prediction(exercise) if exercise.kind == "predict" else _code(exercise)
    name = exercise.name
    footer = f'Save, then run check("{name}") in the lesson.\nStuck? Run hint("{name}").'
    task = _docstring(f"{exercise.title} ({KINDS[exercise.kind]})", exercise.statement, footer)
    reason = _docstring(f"{exercise.title} (solution)", exercise.why)
    return {
        Path("exercises", exercise.file): task + stub,
        Path("solutions", exercise.file): reason + solution,
    }


def render(lesson: Lesson) -> dict[Path, str]:
    """The text of every generated file of a lesson, by its path in the repository."""
    files = {path: text for e in lesson.exercises for path, text in _files(e).items()}
    with tempfile.TemporaryDirectory() as folder:
        for path, text in files.items():
            (folder / path).parent.mkdir(parents=True, exist_ok=True)
            (folder / path).write_text(text, encoding="utf-8")
        options = ["--quiet", "--no-cache", "--config", "pyproject.toml", folder]
        for command in (["check", "--select", "I", "--fix"], ["format"]):
            ruff = [sys.executable, "-m", "ruff", *command, *options]
            subprocess.run(ruff, cwd=material.ROOT, check=True)
        return {path: (folder / path).read_text(encoding="utf-8") for path in files}


def on_disk(lesson: Lesson) -> dict[Path, str]:
    """What `render` would give if the lesson's folders were up to date."""
    folders = [material.EXERCISES / lesson.name, material.SOLUTIONS / lesson.name]
    paths = [path for folder in folders for path in folder.glob("*.py")]
    return {path.relative_to(material.ROOT): path.read_text(encoding="utf-8") for path in paths}


def write(lesson: Lesson) -> list[Path]:
    """Bring a lesson's two folders up to date, and return the files that changed."""
    for exercise in lesson.exercises:
        for other in material.EXERCISES.glob(f"*/{exercise.file.name}"):
            if other.parent.name != lesson.name:
                raise CourseError(f"{other.parent.name} already has an exercise {exercise.name!r}.")
    old, new = on_disk(lesson), render(lesson)
    changed = sorted(path for path in old | new if old.get(path) != new.get(path))
    for path in changed:
        target = material.ROOT / path
        if path in new:
            target.parent.mkdir(parents=True, exist_ok=True)
            target.write_text(new[path], encoding="utf-8", newline="\n")
        else:
            target.unlink()
    return changed
