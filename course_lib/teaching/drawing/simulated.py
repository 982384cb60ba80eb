"""Which thread touched what, drawn from a run of the CuTe simulator."""

from collections import defaultdict
from collections.abc import Sequence

from course_lib.teaching.drawing.dispatch import picture, under
from course_lib.teaching.drawing.grid import MOST_COLUMNS, Grid, picture_of
from course_lib.teaching.drawing.style import PAPER, Picture, category
from course_lib.teaching.simulator.faults import Fault, KernelFault
from course_lib.teaching.simulator.run import Access, Run

MOST_BUFFERS, MOST_LINES = 4, 12


@picture.register
def draw_run(
    run: Run,
    buffer: str | None = None,
    block: int = 0,
    columns: int = MOST_COLUMNS,
    title: str = "",
) -> Picture:
    """One table for each buffer that `block` touched, or for just one. A cell names the thread."""
    accesses = [access for access in run.select(buffer).accesses if access.block == block]
    if not accesses:
        return picture_of(Grid(0, 0, title=f"the trace holds no access by block {block}"))
    names = list(dict.fromkeys(access.buffer for access in accesses))[:MOST_BUFFERS]
    first, *others = (_table(run, name, accesses, run.faults, columns) for name in names)
    return picture_of(under(title, first), *others)


@picture.register
def draw_fault(fault: KernelFault, columns: int = 16) -> Picture:
    """The accesses to the faulty buffer until the fault, or else what each thread was doing."""
    if fault.buffer is None or fault.run is None:
        return picture_of(_whereabouts(fault))
    blocks = {party.block for party in fault.parties}
    accesses = [access for access in fault.run.accesses if access.block in blocks]
    return picture_of(_table(fault.run, fault.buffer, accesses, [fault], columns, around=fault))


def _table(
    run: Run,
    name: str,
    accesses: Sequence[Access],
    faults: Sequence[KernelFault],
    columns: int,
    around: KernelFault | None = None,
) -> Grid:
    """A row for each stretch of `columns` elements that was read, or written, between barriers."""
    accesses = [access for access in accesses if access.buffer == name]
    length = run.lengths[name]
    focus = around.element if around else None
    columns = min(columns, max(length, (focus or 0) + 1, 1))
    rows: dict[tuple[int, int, str, int], dict[int, set[tuple[int, int]]]] = {}
    for a in accesses:
        for element in range(a.element, a.element + a.elements):
            start = element - element % columns
            cells = rows.setdefault((a.launch, a.phase, a.kind, start), defaultdict(set))
            cells[element - start].add((a.block, a.thread))
    if around and focus is not None:
        start = focus - focus % columns
        rows = {key: cells for key, cells in rows.items() if key[3] == start}
        if around.kind not in (Fault.RACE, Fault.UNINITIALISED):  # It was refused, so not traced.
            party, last = around.parties[0], max(rows, default=(0, 0))
            rows[*last[:2], "refused", start] = {focus - start: {(party.block, party.threads[0])}}
    order = {key[:3]: None for key in rows}
    keys = sorted(rows, key=lambda key: (key[:2], list(order).index(key[:3]), key[3]))
    shown = keys[-MOST_LINES:] if around else keys[:MOST_LINES]

    several_blocks = len({access.block for access in accesses}) > 1
    several_phases = len({key[:2] for key in keys}) > 1
    starts = {key[3] for key in shown}
    first_column = min(starts) if len(starts) == 1 else 0
    blamed = {(p.block, t) for fault in faults for p in fault.parties for t in p.threads}
    marked = {fault.element for fault in faults if fault.buffer == name}
    labels, fills, outlined, row_names = {}, {}, set(), []
    for i, key in enumerate(shown):
        _, phase, kind, start = key
        when = f"after barrier {phase}: " if phase else "at first: "
        stretch = f" [{start}:{start + columns}]" * (len(starts) > 1)
        row_names.append(f"{when * several_phases}{kind}{stretch}")
        for j in range(columns):
            if not 0 <= start + j < length:
                fills[i, j] = PAPER
        for j, threads in rows[key].items():
            block, thread = max(threads & blamed or [min(threads)])
            label = f"{block}:{thread}" if several_blocks else str(thread)
            labels[i, j] = label + "+" * (len(threads) > 1)
            fills[i, j] = category(thread)
            if start + j in marked:
                outlined.add((i, j))

    memory = "shared" if any(access.shared for access in accesses) else "global"
    notes = ["cells show block:thread" if several_blocks else "cells show the thread"]
    notes += ["+ means others too"] * any(label.endswith("+") for label in labels.values())
    notes += [f"outlined: {faults[0].kind}"] if outlined else []
    return Grid(
        len(shown),
        columns,
        labels,
        fills,
        title=f"{name}: {length:,} elements" + f" of {memory} memory" * bool(accesses),
        note="; ".join(notes),
        row_names=row_names,
        column_names=range(first_column, first_column + columns),
        outlined=outlined,
        whole=(len(keys), columns),
    )


def _whereabouts(fault: KernelFault) -> Grid:
    """A row for each warp, and a letter for each thing that threads were doing."""
    block = fault.parties[0].block if fault.parties else 0
    parties = [party for party in fault.parties if party.block == block]
    warps = sorted({thread // 32 for party in parties for thread in party.threads})
    labels, fills, legend = {}, {}, []
    for number, (letter, party) in enumerate(zip("ABCDEFGH", parties, strict=False)):
        where = f" (line {party.line.number})" if party.line else ""
        legend.append(f"{letter}: {party.action}{where}")
        for thread in party.threads:
            cell = warps.index(thread // 32), thread % 32
            labels[cell], fills[cell] = letter, category(number)
    return Grid(
        len(warps),
        32,
        labels,
        fills,
        title=f"{fault.kind} in block {block}",
        note="\n".join(legend),
        row_names=[f"warp {warp}" for warp in warps],
        column_names=range(32),
    )
