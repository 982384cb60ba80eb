"""Records as Markdown, for the terminal and for docs/benchmarks.md."""

import statistics
from collections.abc import Iterable, Sequence
from typing import Any

from benchmarks.topk.cases import CONTRACTS
from benchmarks.topk.fingerprints import changed_since
from benchmarks.topk.race import CANDIDATE
from benchmarks.topk.standings import clock_of, standings
from benchmarks.topk.suites import SUITES, Row

LARGE_FLOOR_US = 20  # from here on, the launch is a small part of the floor
KERNELS = ("CuTe kernels", "Triton kernels")
LONGEST_LISTED = 20  # a suite with more cases than this is summarised


def table(header: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    lines = [header, ["---"] * len(header), *rows]
    return "\n".join("| " + " | ".join(line) + " |" for line in lines)


def figure(value: float | None, suffix: str = "") -> str:
    """Three significant digits or more, or a dash."""
    if value is None:
        return "-"
    return f"{value:,.{2 if value < 10 else 1 if value < 100 else 0}f}{suffix}"


def mean(ratios: Iterable[float | None]) -> str:
    known = [ratio for ratio in ratios if ratio]
    return figure(statistics.geometric_mean(known) if known else None, "x")


def provenance(record: dict[str, Any], parts: Sequence[str] = KERNELS) -> str:
    """The machine, and which of the `parts` of the source that matter are no longer as timed."""
    machine = record["machine"]
    names = {"torch": "torch", "triton": "Triton", "cute_dsl": "CuTe DSL"}
    versions = ", ".join(f"{name} {machine[key]}" for key, name in names.items() if key in machine)
    text = f"Measured on: {machine['device']} ({versions})."
    if changed := changed_since(record, parts):
        text += f" **The source of the {' and the '.join(changed)} has changed since.**"
    return text


def problems(results: list[Row]) -> list[str]:
    """A line for each way in which an answer was wrong or missing."""
    cases: dict[tuple[str, str], dict[str, None]] = {}
    for result in results:
        if result["problem"]:
            key = result.get("peer", CANDIDATE).replace(CANDIDATE, "ours"), result["problem"]
            cases.setdefault(key, {})[result["case"]] = None
    return [
        f"- {peer}: `{problem.replace('`', '')}` ({next(iter(where))}"
        + (f" and {len(where) - 1} more)" if len(where) > 1 else ")")
        for (peer, problem), where in cases.items()
    ]


def headline(record: dict[str, Any]) -> str:
    """The race in two lines, for the README."""
    rows = []
    for contract in CONTRACTS:
        found = standings(record, contract)
        over_torch = mean(s.torch / s.ours for s in found if s.torch and s.ours)
        won = f"{sum((s.speed_up or 0) >= 1 for s in found)} of {len(found)}"
        rows.append([contract, over_torch, mean(s.speed_up for s in found), won])
    against = ["against `torch.topk`", "against the fastest exact peer of each case"]
    summary = table(["results", *against, "cases won"], rows)
    return f"{summary}\n\n{provenance(record, KERNELS[:1])}"


def how_it_was_timed(record: dict[str, Any]) -> str:
    if clock_of(record) == "us":
        return "These calls were timed back to back, with no other kernel between them."
    ratios = [mean(s.speed_up for s in standings(record, contract, "us")) for contract in CONTRACTS]
    return f"Timed back to back, the first column would read {' and '.join(ratios)}."


def race_summary(record: dict[str, Any], kernels: str = KERNELS[0]) -> str:
    rows, losses = [], []
    for contract in CONTRACTS:
        found = standings(record, contract)
        ratios = [s.speed_up for s in found if s.speed_up]
        shares = [s.floor / s.ours for s in found if s.ours and s.floor >= LARGE_FLOOR_US]
        rows.append([
            contract,
            mean(ratios),
            figure(min(ratios, default=None), "x"),
            mean(s.torch / s.ours for s in found if s.torch and s.ours),
            f"{statistics.mean(shares):.0%}" if shares else "-",
            f"{sum(ratio >= 1 for ratio in ratios)} of {len(found)}",
        ])  # fmt: skip
        losses += [
            f"- {s.case.name}, {contract}: {figure(s.ours)} µs against {figure(s.peer)} "
            f"for {s.peer_name}"
            for s in found
            if s.peer and (s.speed_up or 0) < 1
        ]
    header = ["", "over the best peer", "at least", "over torch.topk", "share of the floor", "won"]
    machine = record["machine"]
    peers = dict.fromkeys(r["peer"] for r in record["results"])
    earlier = {r["peer"] for r in record["results"] if r["stored"]}
    listed = [name + "\\*" * (name in earlier) for name in peers]
    parts = [
        table(header, rows),
        how_it_was_timed(record),
        f"{provenance(record, [kernels])} The card reads {machine['read_gb_per_s']:,.0f} GB/s, "
        f"and a trivial kernel takes {machine['trivial_us']:.2f} µs. "
        f"Peers: {', '.join(name for name in listed if name != CANDIDATE) or 'none'}."
        + " A \\* marks one with some times from an earlier run."
        * bool(earlier),
        "Cases that we lose:\n\n" + "\n".join(losses) if losses else "We lose no case.",
    ]
    if failed := problems(record["results"]):
        parts.append("Wrong or missing answers, which do not count:\n\n" + "\n".join(failed))
    return "\n\n".join(parts)


def race_cases(record: dict[str, Any]) -> str:
    parts = []
    for contract in CONTRACTS:
        header = [f"{contract}, µs", "floor", "ours", "torch.topk", "best exact peer", "speed-up"]
        rows = [
            [
                s.case.name,
                *map(figure, (s.floor, s.ours, s.torch)),
                f"{figure(s.peer)} {s.peer_name}",
                figure(s.speed_up, "x"),
            ]
            for s in standings(record, contract)
        ]
        parts.append(table(header, rows))
    return "\n\n".join(parts)


def speed_up(result: Row) -> float | None:
    return result["baseline"] / result["ours"] if result["ours"] else None


def over_best_peer(row: Row) -> float | None:
    times = [us for us in row.get("peers", {}).values() if us]
    return min(times) / row["ours"] if times and not row["problem"] else None


def beside_peers(group: str, rows: list[Row], *more: Sequence[str]) -> str:
    """Our time and each peer's. Each of `more` is a column, from its heading to its last line."""
    names = list(dict.fromkeys(name for row in rows for name in row.get("peers", ())))
    columns = [
        [f"{group}, µs", *(row["case"] for row in rows), "geometric mean"],
        ["ours", *(figure(row["ours"]) for row in rows), ""],
        *([name, *(figure(row.get("peers", {}).get(name)) for row in rows), ""] for name in names),
        ratios_column("speed-up", list(map(over_best_peer, rows))),
    ]
    header, *lines = zip(*columns, *more, strict=True)
    return table(header, lines)


def ratios_column(heading: str, ratios: Sequence[float | None]) -> list[str]:
    return [heading, *(figure(ratio, "x") for ratio in ratios), mean(ratios)]


def every_case(name: str, results: list[Row]) -> str:
    suite = SUITES[name]
    columns = {"ours": suite.ours, "baseline": suite.baseline}
    if name == "compile":
        columns["import"] = "importing the language"
    header = ["case", "kernel", *(f"{title}, {suite.unit}" for title in columns.values())]
    rows = [[r["case"], r["kernel"], *(figure(r[key]) for key in columns)] for r in results]
    if suite.unit != "µs":
        return table(header, rows)
    ratios = [figure(speed_up(result), "x") for result in results]
    return table([*header, "speed-up"], ([*r, x] for r, x in zip(rows, ratios, strict=True)))


def by_group(name: str, results: list[Row]) -> str:
    """A line for each group, with its worst case; and every case that loses."""
    normal = {r["case"]: r["ours"] for r in results if r["group"] == "normal"}
    header = ["", "cases", "over torch.topk", "at least", "on"]
    rows = []
    for group in dict.fromkeys(result["group"] for result in results):
        members = [result for result in results if result["group"] == group]
        worst = min(members, key=lambda result: speed_up(result) or 0)
        row = [group, str(len(members)), mean(map(speed_up, members))]
        row += [figure(speed_up(worst), "x"), worst["case"].removesuffix(f" {group}")]
        if normal:
            twins = [(r["ours"], normal.get(r["case"].removesuffix(f" {group}"))) for r in members]
            row.append(figure(max((a / b for a, b in twins if b), default=None), "x"))
        rows.append(row)
    summary = table(header + ["most time over normal data's"] * bool(normal), rows)
    if losses := [result for result in results if result["ours"] > result["baseline"]]:
        return f"{summary}\n\nCases that we lose:\n\n{every_case(name, losses)}"
    return f"{summary}\n\nWe lose no case."


def by_way(results: list[Row]) -> str:
    """A line for each way of calling, and a column for each backend."""
    groups = list(dict.fromkeys(result["group"] for result in results))
    rows = []
    for way in dict.fromkeys(result["case"] for result in results):
        found = {result["group"]: result for result in results if result["case"] == way}
        cells = {
            group: f"{figure(result['ours'])} ({figure(speed_up(result), 'x')})"
            for group, result in found.items()
        }
        baseline = statistics.median(result["baseline"] for result in found.values())
        rows.append([way, figure(baseline), *(cells.get(group, "-") for group in groups)])
    return table(["µs a call", "torch.topk", *groups], rows)


def suite_report(name: str, record: dict[str, Any]) -> str:
    exact = [result for result in record["results"] if not result["problem"]]
    layout = by_group if len(exact) > LONGEST_LISTED else every_case
    eager = ["code that launches them"] * (name in ("eager", "calls", "ragged", "compile"))
    sources = [] if name == "cpu" else [*KERNELS, *eager]
    parts = [by_way(exact) if name == "calls" else layout(name, exact), provenance(record, sources)]
    if failed := problems(record["results"]):
        parts.append("Wrong or missing answers:\n\n" + "\n".join(failed))
    return "\n\n".join(parts)
