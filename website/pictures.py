"""Giving the built pages' pictures descriptions, and a way to be seen at their full size."""

import base64
import hashlib
from collections.abc import Iterator
from pathlib import Path

import nbformat
from bs4 import BeautifulSoup

from course_lib.teaching.authoring.outline import SECTION
from course_lib.teaching.slides.descriptions import description


def descriptions(notebook: Path) -> Iterator[tuple[str, str]]:
    """Each stored picture's description, after the SHA-256 by which its file is named."""
    heading = ""
    for cell in nbformat.read(notebook, as_version=4).cells:
        if cell.cell_type == "markdown":
            heading = [heading, *SECTION.findall(cell.source)][-1].replace("`", "")
        for output in cell.get("outputs", ()):
            if png := output.get("data", {}).get("image/png"):
                yield (
                    hashlib.sha256(base64.b64decode(png)).hexdigest(),
                    description(output, heading),
                )


def describe_and_link(root: Path, site: Path) -> None:
    """A picture links to its own file, which a phone shows alone, and lets one zoom."""
    for path in site.rglob("*.html"):
        if "_images/" not in (text := path.read_text(encoding="utf-8")):
            continue
        notebook = root / path.relative_to(site).with_suffix(".ipynb")
        words = dict(descriptions(notebook)) if notebook.is_file() else {}
        page = BeautifulSoup(text, "html.parser")
        for image in page.select('img[src*="_images/"]'):
            image["alt"] = words.get(Path(str(image["src"])).stem) or image["alt"]
            if not image.find_parent("a"):
                image.wrap(page.new_tag("a", href=str(image["src"]), title="Enlarge"))
        path.write_text(str(page), encoding="utf-8")
