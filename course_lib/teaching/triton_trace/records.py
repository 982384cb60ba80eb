"""What a trace records: the launches, what they cost, and on request their tiles."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, field

from course_lib.teaching.triton_trace.launches import Launch, Moved
from course_lib.teaching.triton_trace.tiles import Access, Call, Kind, accesses_of, calls_of


class _CountedOnRequest(dict[str, int]):
    def __init__(self, count: Callable[[str], int]) -> None:
        self.count = count

    def __missing__(self, name: str) -> int:
        return self.count(name)


@dataclass(eq=False)
class Trace:
    """Everything that happened inside one `with trace(*inputs)`.

    The counts are the compiled kernels'. `accesses`, `calls` and `elements_given` speak of tiles,
    which compiled code no longer has: each runs the launches again, on copies, with probes.
    """

    launches: list[Launch] = field(default_factory=list)
    input_bytes: int = 0
    bytes_copied: int = 0
    """Bytes that torch produced from the inputs: `contiguous`, `clone`, the end of sharing."""
    _accesses: list[list[Access]] = field(default_factory=list, repr=False)

    @property
    def accesses(self) -> list[Access]:
        """Each `tl.load`, `tl.store` and atomic through pointers, by launch and then by program."""
        for number in range(len(self._accesses), len(self.launches)):
            self._accesses.append(accesses_of(self.launches[number], number))
        return [access for launch in self._accesses for access in launch]

    def of_kind(self, *kinds: Kind) -> list[Access]:
        return [access for access in self.accesses if access.kind in kinds]

    def calls(self, name: str) -> list[Call]:
        """Each call of the device function `name` whose first argument is a run-time value."""
        return [call for launch in self.launches for call in calls_of(launch, name)]

    @property
    def elements_given(self) -> dict[str, int]:
        """For each device function by name, the sizes of its first arguments, added up."""
        return _CountedOnRequest(lambda name: sum(call.before.size for call in self.calls(name)))

    def _moved(self, *kinds: Kind) -> list[tuple[Launch, Moved]]:
        return [(one, m) for one in self.launches for m in one.moved if m.kind in kinds]

    @property
    def bytes_loaded(self) -> int:
        return sum(moved.nbytes for _, moved in self._moved("load"))

    @property
    def bytes_stored(self) -> int:
        return sum(moved.nbytes for _, moved in self._moved("store", "atomic"))

    @property
    def sectors(self) -> int:
        """The 32-byte sectors that each warp's requests touched, added up."""
        return sum(traffic.sectors for launch in self.launches for traffic in launch.traffic)

    @property
    def passes(self) -> float:
        """How many times over the inputs were read, by kernels or by torch's copies."""
        loads = self._moved("load")
        read = sum(moved.nbytes for launch, moved in loads if moved.argument in launch.inputs)
        return (read + self.bytes_copied) / max(self.input_bytes, 1)

    def summary(self) -> str:
        """Where the bytes went, a line of source at a time."""
        totals: Counter[str] = Counter()
        for launch, (kind, argument, line, nbytes) in self._moved("load", "store", "atomic"):
            where = launch.kernel.fn.__name__ + (f", line {line}" if line else "")
            totals[f"{where}: {kind} of {argument.partition('[')[0]}"] += nbytes
        lines = [f"{what}, {count:,} bytes" for what, count in totals.items()]
        copies = [f"torch copied {self.bytes_copied:,} bytes"] if self.bytes_copied else []
        return "\n".join(lines + copies)
