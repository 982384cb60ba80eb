"""Read a race's record: for each case, our time beside the best exact peer's."""

from dataclasses import dataclass
from typing import Any

from benchmarks.topk.cases import Case
from benchmarks.topk.race import CANDIDATE


@dataclass(frozen=True)
class Standing:
    """One case under one contract. A time is None where there is no exact answer."""

    case: Case
    floor: float
    ours: float | None
    torch: float | None
    peer: float | None
    peer_name: str  # with a + if torch calls were added to sort its output

    @property
    def speed_up(self) -> float | None:
        return self.peer / self.ours if self.peer and self.ours else None


def clock_of(record: dict[str, Any]) -> str:
    """The field to compare: the time between ordinary kernels, if the record has it."""
    return "between_us" if any(result.get("between_us") for result in record["results"]) else "us"


def standings(record: dict[str, Any], contract: str, clock: str | None = None) -> list[Standing]:
    clock = clock or clock_of(record)
    found = []
    for name, floor in record["floor_us"].items():
        results = {
            result["peer"]: result
            for served in ("sorted", contract)  # a sorted answer serves where there is no other
            for result in record["results"]
            if (result["case"], result["contract"]) == (name, served)
        }
        exact = {peer: r[clock] for peer, r in results.items() if r[clock] and not r["problem"]}
        ours, best = exact.pop(CANDIDATE, None), min(exact, key=exact.__getitem__, default="")
        label = best + "+" * results[best]["completed"] if best else "-"
        found.append(
            Standing(Case.named(name), floor, ours, exact.get("torch"), exact.get(best), label)
        )
    return found
