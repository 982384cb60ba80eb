"""Measure course_lib.topk on this machine, beside torch.topk and the peers that are installed."""

import argparse
import re
import sys
from pathlib import Path

import torch
from rich.console import Console
from rich.markdown import Markdown

from benchmarks.topk import page, race, suites, tables
from benchmarks.topk.cases import CASES, DTYPES, Case
from benchmarks.topk.peers import PEERS
from benchmarks.topk.processes import side_by_side
from course_lib.topk.arguments import BACKENDS

NAMES = ["race", *suites.SUITES, *page.OWN_RACES]
WARM_UP_SECONDS = 600


def parse(arguments: list[str] | None) -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
    add = parser.add_argument
    add("suites", nargs="*", metavar="SUITE", help=f"any of {', '.join(NAMES)}; default: all")
    add("--out", type=Path, default=Path("build/benchmarks"), help="default: %(default)s")
    add("--backend", choices=BACKENDS, help="this backend, in place of topk's own choice")
    add("--peers", nargs="*", choices=PEERS, metavar="PEER", help=f"of {', '.join(PEERS)}")
    add("--shapes", nargs="+", metavar="ROWSxNkK", help="race these, not the standard shapes")
    add("--cases", default="", metavar="REGEX", help="race only the matching cases, such as bf16")
    add("--warm-up", choices=["first", "only", "skip"], default="first", help="parallel compiling")
    add("--page", action="store_true", help="only rewrite the manual from stored results")
    options = parser.parse_args(arguments)

    if unknown := [name for name in options.suites if name not in NAMES]:
        parser.error(f"no suite is called {unknown[0]}; choose from {', '.join(NAMES)}")
    options.suites = options.suites or (["race"] if options.shapes or options.cases else NAMES)
    try:
        named = [Case.named(f"{s}-{dtype}") for s in options.shapes or [] for dtype in DTYPES]
        options.cases = [case for case in named or CASES if re.search(options.cases, case.name)]
    except (ValueError, re.error) as error:
        parser.error(str(error))
    if not options.cases:
        parser.error("no case matches --cases")
    if options.peers is None:
        options.peers = [name for name, peer in PEERS.items() if peer.installed]
    if missing := [name for name in options.peers if not PEERS[name].installed]:
        parser.error(f"{missing[0]} needs the package {PEERS[missing[0]].package}")
    if not (options.page or options.suites == ["cpu"] or torch.cuda.is_available()):
        parser.error("only the suite cpu runs with no GPU; docs/benchmarks.md has stored figures")
    try:
        if not options.page:
            options.out.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        parser.error(f"cannot write to --out: {error}")
    return options


def main(arguments: list[str] | None = None) -> int:
    """Returns 1 if any of this library's answers was wrong or missing."""
    options = parse(arguments)
    if options.page:
        page.write(page.PAGE, page.RESULTS)
        page.rewrite(page.README, page.RESULTS)
        return 0
    contenders = race.contenders(options.peers, options.backend)
    if options.warm_up != "skip":
        others = [name for name in options.suites if name in suites.SUITES]
        print("compiling", file=sys.stderr)
        side_by_side(suites.warm_up_tasks(others, options.backend), WARM_UP_SECONDS)
        if "race" in options.suites:
            side_by_side(race.warm_up_tasks(contenders, options.cases), WARM_UP_SECONDS)
        own = [module for name, module in page.OWN_RACES.items() if name in options.suites]
        side_by_side([task for module in own for task in module.warm_up_tasks()], WARM_UP_SECONDS)
    if options.warm_up == "only":
        return 0

    failed = False
    for name in options.suites:
        path = options.out / ("-".join(filter(None, (name, options.backend))) + ".json")
        if name == "race":
            page.save(record := race.run(contenders, options.cases), path)
            report = f"{tables.race_cases(record)}\n\n{tables.race_summary(record)}"
        elif module := page.OWN_RACES.get(name):
            page.save(record := module.run(), path)
            report = module.report(record)
        else:
            page.save(record := suites.run(name, options.backend), path)
            report = tables.suite_report(name, record)
        Console().print(Markdown(f"# {name}\n\n{report}"))
        print(f"Every result is in {path}")
        ours = [r for r in record["results"] if r.get("peer", race.CANDIDATE) == race.CANDIDATE]
        failed |= any(result["problem"] for result in ours)
    return int(failed)


if __name__ == "__main__":
    sys.exit(main())
