"""Probes of the matrix instructions.

Small whole numbers make a product exact in any order, so they test the layouts bit for bit.
Random numbers, with a few infinities and NaNs among them, test the rounding.
"""

import itertools
import re

import numpy as np

from course_lib.teaching.simulator.values.formats import FLOATS, is_float, unsigned, width
from course_lib.teaching.simulator.values.forms import Form, expand
from course_lib.teaching.simulator.values.tensor_cores import MMA_FORMS, WGMMA_FORMS

from .probe import Probe, braces, register


def numbers(probe, type_, count, kind):
    """The bits of `count` numbers, which are "whole", "subnormal", "zero" or "random"."""
    if not is_float(type_):
        noise = probe.noise(type_, count)
        return noise if width(type_) == 8 else (noise >> 14) + 0x7FFE0000  # sums that overflow
    format_ = FLOATS[type_]
    if kind != "random":
        tiny = 2.0 ** (format_.lowest_exponent - format_.fraction_bits)
        scale = {"whole": 1.0, "subnormal": tiny, "zero": 0.0}[kind]
        return np.ascontiguousarray(format_.write(probe.random.randint(-3, 4, count) * scale))
    values = probe.random.randint(-(2**30), 2**30, count) / 2**30
    values[probe.random.randint(count, size=2)] = [1 if type_ == "e4m3" else np.inf, np.nan]
    return np.ascontiguousarray(FLOATS["f32" if type_ == "tf32" else type_].write(values))


def fragment(probe, first, type_, per_thread, kind):
    """Load a fragment into registers from number `first` on, and return their names."""
    word = "b64" if type_ == "f64" else "b32"
    bits = numbers(probe, type_, per_thread * probe.threads, kind).view(unsigned(word))
    rows = bits.reshape(-1, probe.threads)
    names = [register(word, first + i) for i in range(len(rows))]
    for name, row in zip(names, rows, strict=True):
        probe.load(name, row)
    return names


def tolerance(form):
    """For operands of at most 1. docs/simulator-accuracy.md states these bounds."""
    format_ = FLOATS[form.types[0]]
    allowed = {"f16": 2**-7, "f32": 2**-19, "f64": 2**-49}[format_.name]
    if width(form.types[1]) == 8:
        allowed = max(allowed, 2**-9)

    def close(ours, cards):
        ours, cards = (format_.read(bits.view(format_.bits)) for bits in (ours, cards))
        return np.isclose(ours, cards, rtol=0, atol=allowed, equal_nan=True)

    return close


def keep_product(probe, label, form, registers, kind):
    close = tolerance(form) if kind == "random" else None
    probe.keep(label, "f64" if form.type == "f64" else "b32", *registers, close=close)


def mma():
    probe = Probe("mma", threads=64)
    for spelling in MMA_FORMS:
        form = Form.of(spelling)
        m, k = map(int, re.search(r"m(\d+)n8k(\d+)", spelling).groups())
        for kind in ("whole", "subnormal", "random") if is_float(form.type) else ("whole",):
            tiny = kind == "subnormal"
            a = fragment(probe, 0, form.types[1], m * k // 32, kind)
            b = fragment(probe, 8, form.types[2], k // 4, "whole" if tiny else kind)
            c = fragment(probe, 16, form.type, m // 4, "zero" if tiny else kind)
            probe.do(f"{spelling} {braces(c)}, {braces(a)}, {braces(b)}, {braces(c)};")
            keep_product(probe, f"{spelling} {kind}", form, c, kind)
    return probe


def descriptor(probe, name, start, line_bytes, transposed, first_line=0):
    """Steps that no tidy layout would have, so that mixing the two up shows."""
    leading, stride = (2048, 1024) if line_bytes > 16 else (144, 400)
    if transposed:
        leading, stride = (1024, 3072) if line_bytes > 16 else (400, 144)
    mode = (16, 128, 64, 32).index(line_bytes)
    fixed = mode << 62 | first_line << 49 | stride // 16 << 32 | leading // 16 << 16
    probe.do(f"""
        add.u32 %at, %smem, {start};
        bfe.u32 %at, %at, 4, 14;
        cvt.u64.u32 {name}, %at;
        or.b64 {name}, {name}, {fixed:#x};
    """)


def wgmma_once(probe, pattern, kind, n, line_bytes, transposed, in_registers, **changes):
    spelling = pattern.replace("N", str(n))
    form = Form.of(spelling)
    start, first_line = changes.get("start", 0), changes.get("first_line", 0)
    d = fragment(probe, 8, form.types[0], n // 2, kind)
    descriptor(probe, "%d0", start, line_bytes, transposed[0], first_line)
    descriptor(probe, "%d1", 16384 + start, line_bytes, transposed[1], first_line)
    a = "%d0"
    if in_registers:
        a = braces(fragment(probe, 0, form.types[1], 128 // width(form.type), kind))
    immediates = list(changes.get("signs", (1, 1))) if is_float(form.type) else []
    if width(form.type) == 16:
        immediates += transposed[in_registers:]
    probe.do(f"""
        setp.ne.u32 %p0, {changes.get("use_d", 1)}, 0;
        wgmma.fence.sync.aligned;
        {spelling} {braces(d)}, {", ".join(map(str, [a, "%d1", "%p0", *immediates]))};
        wgmma.commit_group.sync.aligned;
        wgmma.wait_group.sync.aligned 0;
    """)
    label = f"{spelling} {kind} {line_bytes} {transposed} {in_registers} {changes or ''}"
    keep_product(probe, label.strip(), form, d, kind)


def wgmma_probe(name, pattern, kind):
    """A's numbers fill the first 16 KiB of shared memory, and B's the next 32."""
    probe = Probe(f"{pattern} {name}", threads=128, shared_bytes=49152)
    _, a, b = Form.of(pattern).types
    parts = numbers(probe, a, 2**17 // width(a), kind), numbers(probe, b, 2**18 // width(b), kind)
    probe.fill_shared(np.concatenate(parts))
    return probe


def wgmma():
    for pattern in WGMMA_FORMS:
        probe = wgmma_probe("whole", pattern, "whole")
        wgmma_once(probe, pattern, "whole", 24, 128, (0, 0), False)
        wgmma_once(probe, pattern, "whole", 16, 16, (0, 0), True)
        yield probe
        if is_float(Form.of(pattern).type):
            probe = wgmma_probe("random", pattern, "random")
            wgmma_once(probe, pattern, "random", 8, 64, (0, 0), True)
            yield probe

    pattern = "wgmma.mma_async.sync.aligned.m64nNk16.f32.bf16.bf16"
    probe = wgmma_probe("layouts", pattern, "whole")
    for line_bytes, transposed in itertools.product((16, 32, 64, 128), ((0, 1), (1, 0))):
        wgmma_once(probe, pattern, "whole", 128, line_bytes, transposed, False)
    wgmma_once(probe, pattern, "whole", 256, 128, (0, 0), False)
    wgmma_once(probe, pattern, "whole", 72, 128, (1, 1), True)
    for changes in ({"use_d": 0}, {"signs": (-1, 1)}, {"signs": (1, -1)}, {"signs": (-1, -1)}):
        wgmma_once(probe, pattern, "whole", 8, 128, (0, 0), False, **changes)
    for line_bytes, start, first_line in (
        *((128, start, 0) for start in (32, 96, 384)),
        (64, 32, 0),
        (128, 384, 3),
        (64, 128, 1),
    ):
        changes = {"start": start, "first_line": first_line}
        wgmma_once(probe, pattern, "whole", 16, line_bytes, (0, 0), False, **changes)
    yield probe


def moves():
    probe = Probe("ldmatrix", threads=64, shared_bytes=2048)
    probe.fill_shared(probe.noise("b16", 1024))
    probe.load("%r0", probe.random.permutation(128)[:64].astype(np.uint32) * 16)
    probe.do("add.u32 %r0, %r0, %smem;\ncvt.u64.u32 %d0, %r0;\ncvta.shared.u64 %d0, %d0;")
    pattern = "(ld|st)matrix.sync.aligned.m8n8(.x1|.x2|.x4){.trans}{.shared|.shared::cta}.b16"
    for spelling in expand(pattern):
        names = [f"%r{8 + i}" for i in range(int(re.search(r"\.x(\d)", spelling)[1]))]
        address = "[%r0]" if "shared" in spelling else "[%d0]"
        if spelling.startswith("ld"):
            probe.do(f"{spelling} {braces(names)}, {address};")
            probe.keep(spelling, "b32", *names)
        else:
            for name in names:
                probe.load(name, probe.noise("b32"))
            probe.do(f"bar.sync 0;\n{spelling} {address}, {braces(names)};")
            probe.keep_shared(spelling, 2048)
    probe.do("movmatrix.sync.aligned.m8n8.trans.b16 %r9, %r8;")
    probe.keep("movmatrix", "b32", "%r9")
    return probe


def probes():
    return [moves(), mma(), *wgmma()]
