"""Write the stored results into the manual, between its `<!-- NAME -->` markers."""

import json
import re
from pathlib import Path
from typing import Any

from benchmarks import sample, varlen
from benchmarks.knn import suite as knn
from benchmarks.topk import tables
from benchmarks.topk.suites import SUITES

PAGE = Path(__file__).parents[2] / "docs" / "benchmarks.md"
README = PAGE.parents[1] / "README.md"
RESULTS = Path(__file__).parents[1] / "results"
PLOT = "roofline.png"
# Each of these modules has `warm_up_tasks`, `run` and `report`.
OWN_RACES = {"sample": sample, "varlen": varlen, "knn": knn}


def save(record: dict[str, Any], path: Path) -> None:
    """JSON with a line for each result, so that a new run makes a readable diff."""
    head = [f"{json.dumps(k)}: {json.dumps(v)},\n" for k, v in record.items() if k != "results"]
    lines = ",\n".join(map(json.dumps, record["results"]))
    path.write_text("{" + "".join(head) + f'"results": [\n{lines}\n]}}\n', encoding="utf-8")


def load(path: Path) -> dict[str, Any]:
    return dict(json.loads(path.read_bytes()))


def sections(results: Path) -> dict[str, str]:
    """The text for each marker that has a record in the folder `results`."""
    found = {}
    if (race := results / "race.json").exists():
        found["headline"] = tables.headline(load(race))
        found["race"] = tables.race_summary(load(race))
        found["roofline"] = f"![Bandwidth reached on each case of the race]({PLOT})"
        found["race-cases"] = tables.race_cases(load(race))
    if (race := results / "race-triton.json").exists():
        found["race-triton"] = tables.race_summary(load(race), "Triton kernels")
    for name in SUITES:
        if (path := results / f"{name}.json").exists():
            found[name] = tables.suite_report(name, load(path))
    for name, module in OWN_RACES.items():
        if (path := results / f"{name}.json").exists():
            found[name] = module.report(load(path))
    return found


def filled(page: str, results: Path) -> str:
    """`page` with each of our marked regions rewritten. The rest is left as it is."""
    found = sections(results)
    races = ("race", "race-cases", "race-triton")
    for name in ("headline", "roofline", *races, *SUITES, *OWN_RACES):
        start, end = f"<!-- {name} -->", f"<!-- /{name} -->"
        text = f"{start}\n\n{found.get(name, 'No measurement is stored.')}\n\n{end}"
        page = text.join(re.split(f"{start}.*?{end}", page, flags=re.DOTALL))
    return page


def rewrite(page: Path, results: Path) -> None:
    page.write_text(filled(page.read_text(encoding="utf-8"), results), encoding="utf-8")


def write(page: Path, results: Path) -> None:
    """Rewrite a page, and draw the plot beside it."""
    from benchmarks.topk.roofline import roofline  # matplotlib is slow to import

    rewrite(page, results)
    if (race := results / "race.json").exists():
        roofline(load(race)).savefig(page.with_name(PLOT), dpi=90)
