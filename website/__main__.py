"""Build the site. A broken link, or any other warning, fails the build."""

import shutil
import sys
import tempfile
from pathlib import Path
from typing import Annotated

import typer
from sphinx.cmd.build import build_main

from website import pictures, sources
from website.links import broken_links

HERE = Path(__file__).resolve().parent


def build(
    site: Annotated[Path, typer.Argument(help="A new folder, or an earlier build.")] = Path("site"),
    root: Annotated[Path, typer.Option(help="The checkout to read.")] = HERE.parent,
) -> None:
    """Build the site. An earlier build is replaced only by one that succeeds."""
    if site.exists() and not (site / ".buildinfo").is_file() and any(site.iterdir()):
        sys.exit(f"{site} holds other files than a built site. Name another folder.")
    root = root.resolve()
    with tempfile.TemporaryDirectory() as scratch:
        source, built, cache = (Path(scratch, name) for name in ("source", "html", "cache"))
        source.mkdir()
        sources.gather(root, source)
        options = ["--fail-on-warning", "--quiet", "-c", str(HERE), "-d", str(cache)]
        print("Building the pages.", flush=True)
        failed = build_main([*options, str(source), str(built)])
        pictures.describe_and_link(root, built)
        broken = list(broken_links(built))
        if failed or broken:
            sys.exit("\n".join([*broken, "The site was not built."]))
        if site.exists():
            shutil.rmtree(site)
        shutil.copytree(built, site)
    print(f"Open {site / 'index.html'}")


if __name__ == "__main__":
    typer.run(build)
