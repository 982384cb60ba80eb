"""Probes of every form that `values.operation` accepts."""

import collections

import numpy as np

from course_lib.teaching.simulator import values
from course_lib.teaching.simulator.values.formats import FLOATS, element
from course_lib.teaching.simulator.values.forms import READ_THE_CARRY, Form

from .operands import operands
from .probe import Probe, register


def tolerance(form, x):
    """The test that an approximation passes. docs/simulator-accuracy.md states these bounds."""
    format_ = FLOATS[element(form.type)]
    last_place = 2.0 ** (-20 if form.type == "f64" and form.has("ftz") else -format_.fraction_bits)

    def close(ours, cards):
        given, ours, cards = (
            format_.read(bits.view(format_.bits)).astype(np.float64) for bits in (x, ours, cards)
        )
        allowed = 2 * last_place * np.maximum(np.abs(ours), 2.0**format_.lowest_exponent)
        if form.opcode in ("sin", "cos"):
            allowed = 2.0**-20 * np.maximum(np.abs(given), 1)
        elif form.opcode == "lg2":
            allowed = allowed + 2.0**-22
        elif form.opcode == "tanh" and form.type == "f32":
            allowed = 2.0**-11 * np.abs(ours)
        near = np.isfinite(ours) & (np.abs(ours - cards) <= allowed)
        return near | (ours == cards) | np.isnan(ours) & np.isnan(cards)

    return close


def add_form(probe, spelling, first_operand):
    form, (takes, gives, _) = Form.of(spelling), values.operation(spelling)
    sources = [register(type_, i) for i, type_ in enumerate(takes)]
    results = [register(type_, 8 + i) for i, type_ in enumerate(gives)]
    if form.opcode in READ_THE_CARRY:
        probe.do(f"selp.u32 %r12, 1, 0, {sources.pop()};")
        probe.do(
            f"{'sub.cc.u32 %r12, 0' if form.opcode == 'subc' else 'add.cc.u32 %r12, -1'}, %r12;"
        )
    both = form.opcode == "setp" and form.type not in ("f16", "bf16")
    probe.do(f"{spelling} {'|'.join(results) if both else results[0]}, {', '.join(sources)};")
    kept = results if both else results[:1]
    if form.has("cc"):
        read = "subc" if form.opcode.startswith("sub") else "addc"
        kept.append(register(form.type, 10))
        probe.do(f"{read}.{form.type} {kept[1]}, 0, 0;")
    approximate = form.has("approx") or form.has("full")
    close = tolerance(form, first_operand) if approximate else None
    probe.keep(spelling, gives[0], *kept, close=close)


def probes():
    groups = collections.defaultdict(list)
    for spelling in values.spellings():
        form, takes = Form.of(spelling), values.operation(spelling).takes
        if form.opcode != "lop3":
            divides = form.opcode in ("div", "rem") and form.type[0] in "su"
            kind = "divide" if divides else "approximate" if form.has("approx") else "compute"
            groups[kind, takes].append(spelling)
    for (kind, takes), spellings in groups.items():
        blocks = 2 if kind == "approximate" and len(takes) == 1 else 8
        probe = Probe(f"{kind} {' '.join(takes)}", threads=256, blocks=blocks)
        arrays = operands(probe.random, takes, probe.threads)
        if kind == "divide":  # by zero is a fault
            arrays[1][arrays[1] == 0] = 10
        for i, (type_, array) in enumerate(zip(takes, arrays, strict=True)):
            probe.load(register(type_, i), array)
        for spelling in spellings:
            add_form(probe, spelling, arrays[0])
        yield probe

    probe = Probe("lop3")
    for i in range(3):
        probe.load(f"%r{i}", probe.noise("b32"))
    for half in range(2):
        for i in range(128):
            probe.do(f"lop3.b32 %r{8 + i}, %r0, %r1, %r2, {128 * half + i};")
        probe.keep(f"lop3.b32 half {half}", "b32", *(f"%r{8 + i}" for i in range(128)))
    yield probe
