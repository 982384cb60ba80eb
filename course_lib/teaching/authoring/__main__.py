"""The lesson author's commands."""

from collections import Counter
from pathlib import Path
from typing import Annotated

import nbformat
import typer

from course_lib.teaching import catalog, material
from course_lib.teaching.authoring import generate, lesson_list, notebooks
from course_lib.teaching.checking.supervisor import Supervisor
from course_lib.teaching.machine import why_unavailable

app = typer.Typer(add_completion=False, pretty_exceptions_enable=False)
Numbers = Annotated[list[str] | None, typer.Argument(help="Lesson numbers; all by default.")]


@app.command("generate")
def generate_command(lessons: Numbers = None) -> None:
    """Write exercises/ and solutions/ from the catalog; for all lessons, docs/lessons.md too."""
    for lesson in catalog.lessons(lessons or ()):
        for path in generate.write(lesson):
            print(path)
    if not lessons:
        lesson_list.PATH.write_text(lesson_list.render(), encoding="utf-8")


@app.command()
def store(
    lessons: Numbers = None,
    pictures: Annotated[Path | None, typer.Option(help="Also save the pictures here.")] = None,
    solved: Annotated[bool, typer.Option(help="Run with the solutions; store nothing.")] = False,
) -> None:
    """Run notebooks in an untouched workspace and store their outputs."""
    for number in lessons or [""]:
        paths = sorted(material.NOTEBOOKS.glob(f"{number}*.ipynb"))
        if not paths:
            raise typer.BadParameter(f"no notebook's name starts with {number!r}")
        for path in paths:
            notebook = notebooks.execute(path, solved=solved)
            notebooks.tidy(notebook)
            if not solved:
                nbformat.write(notebook, path)
            print(f"{path.name}: {path.stat().st_size:,} of {notebooks.SIZE_LIMIT:,} bytes")
            if pictures:
                pictures.mkdir(parents=True, exist_ok=True)
                for name, png in notebooks.pictures(notebook):
                    (pictures / f"{path.name[:2]}_{name}").write_bytes(png)


@app.command()
def mutate(
    names: Annotated[list[str] | None, typer.Argument(help="Exercises or lessons.")] = None,
) -> None:
    """Judge small changes to each solution. The exit status is 1 if one passes unexplained."""
    from course_lib.teaching.authoring import mutation

    total: Counter[str] = Counter()
    with Supervisor(trusted=True, diagnose=False) as supervisor:
        for exercise in catalog.select(names or ()):
            if exercise.kind == "predict":
                continue
            if reason := why_unavailable([*exercise.runner.needs, *exercise.needs]):
                print(f"{exercise.name}: skipped. {reason}")
                continue
            fates = list(mutation.fates(exercise, supervisor))
            counts = Counter(fate for fate, _ in fates)
            survivors = "".join(f"\n    {m.line}" for fate, m in fates if fate == "survived")
            print(f"{exercise.name}: {dict(counts)}{survivors}", flush=True)
            total += counts
    print(f"In all: {dict(total)}")
    raise typer.Exit(1 if total["survived"] else 0)


if __name__ == "__main__":
    app()
