"""D = A B + C on tensor cores: a warp's `mma`, and a warpgroup's `wgmma`.

B is held, and read here, as its transpose: N rows of K. The products are added in float64 and the
sum is cut short once. The card cuts each product short before it adds, so the last bits can differ.
"""

import functools
import re
from dataclasses import dataclass

import numpy as np

from .formats import FLOATS, Array, Function, is_float, reader, unsigned, width
from .forms import Form, expand, refusal
from .fragments import as_accumulator, gather
from .integers import clamp_to_s32
from .tensor_maps import swizzle

FP8, BYTE = "(.e4m3|.e5m2)", "(.s8|.u8)"
MMA_FORMS = [
    spelling
    for shape, types in (
        ("(m16n8k8|m16n8k16)", "(.f16.f16.f16.f16|.f32.f16.f16.f32|.f32.bf16.bf16.f32)"),
        ("(m16n8k4|m16n8k8)", ".f32.tf32.tf32.f32"),
        ("m16n8k32", f".f32{FP8}{FP8}.f32"),
        ("m16n8k32", f".f16{FP8}{FP8}.f16"),
        ("(m8n8k16|m16n8k16|m16n8k32)", f"{{.satfinite}}.s32{BYTE}{BYTE}.s32"),
        ("(m8n8k4|m16n8k4|m16n8k8|m16n8k16)", "{.rn}.f64.f64.f64.f64"),
    )
    for spelling in expand(f"mma.sync.aligned.{shape}.row.col{types}")
]
# N, which may be any multiple of 8 up to 256, is left out.
WGMMA_FORMS = [
    spelling
    for rest in (
        "k16(.f16.f16.f16|.f32.f16.f16|.f32.bf16.bf16)",
        "k8.f32.tf32.tf32",
        f"k32(.f16|.f32){FP8}{FP8}",
        f"k32{{.satfinite}}.s32{BYTE}{BYTE}",
    )
    for spelling in expand(f"wgmma.mma_async.sync.aligned.m64nN{rest}")
]


def known_form(spelling: str, spellings: list[str]) -> Form:
    forms = set(map(Form.of, spellings))
    if Form.of(spelling) not in forms:
        raise refusal(spelling, forms)
    return Form.of(spelling)


def product(form: Form, a: Array, b: Array) -> Array:
    """A times B for each warp, from the bits of their matrices."""
    a, b = reader(form.types[1])(a), reader(form.types[2])(b)
    return a.astype(np.float64) @ b.astype(np.float64).swapaxes(-1, -2)


def accumulate(form: Form, products: Array, registers: Array | None) -> Array:
    """The accumulator's registers, once the matrices of products have been added to them."""
    type_ = form.types[0]
    total = as_accumulator(products, 2 if type_ == "f16" else 1)
    if registers is not None:
        total = total + reader(type_)(np.ascontiguousarray(registers).view(unsigned(type_)))
    if not is_float(type_):
        total = total.astype(np.int64)
        return (clamp_to_s32(total) if form.has("satfinite") else total).astype(np.uint32)
    if type_ == "f32":  # towards zero, by dropping the bits that float32 has no room for
        total = (total.view(np.uint64) & 0xFFFFFFFFE0000000).view(np.float64)
    bits = FLOATS[type_].write(total)
    return bits if type_ == "f64" else np.ascontiguousarray(bits).view(np.uint32)


@functools.cache
def mma(spelling: str) -> Function:
    """The function from the registers of A, B and C to those of D."""
    form = known_form(spelling, MMA_FORMS)
    rows, bits = 8 if ".m8" in spelling else 16, unsigned(form.types[1])

    def compute(a: Array, b: Array, c: Array) -> Array:
        return accumulate(form, product(form, gather(a, rows, bits), gather(b, 8, bits)), c)

    return compute


@functools.lru_cache(maxsize=1024)
def piece_addresses(descriptor: int, rows: int, transposed: bool) -> Array:
    """Where in shared memory the 16-byte pieces of an operand lie, according to its descriptor.

    An operand is made of *atoms* of 8 lines. A line is as wide as the swizzle, or one piece if
    there is none. It runs along K, or along the rows if the operand is transposed. The descriptor
    holds the first address and two steps from atom to atom, all in units of 16 bytes.
    """
    start, leading, stride = ((descriptor >> at & 0x3FFF) * 16 for at in (0, 16, 32))
    line_bytes = (16, 128, 64, 32)[descriptor >> 62]
    if transposed and line_bytes == 16:
        leading, stride = stride, leading
    line, piece = np.ogrid[:16, : rows // 8] if transposed else np.ogrid[:rows, :2]
    atom, within = np.divmod(piece * 16, line_bytes)
    addresses = start + line // 8 * stride + line % 8 * line_bytes + atom * leading + within
    addresses = swizzle(addresses.ravel(), line_bytes, first_line=descriptor >> 49 & 7)
    addresses.flags.writeable = False
    return addresses


@dataclass(frozen=True)
class Wgmma:
    """A product of 64 rows by `columns`. Each of the warpgroup's four warps has 16 of the rows."""

    form: Form
    columns: int

    def pieces(self, descriptor: int, operand: str, transposed: bool) -> Array:
        """The shared addresses of the 16-byte pieces of operand "a" or "b"."""
        return piece_addresses(descriptor, 64 if operand == "a" else self.columns, bool(transposed))

    def multiply(
        self,
        a: Array,
        b: Array,
        d: Array,
        *,
        use_d: bool,
        negate_a: bool = False,
        negate_b: bool = False,
        transposed_a: bool = False,
        transposed_b: bool = False,
    ) -> Array:
        """The new registers of D. B is its pieces' bytes, and A is that too, or else registers."""
        bits = unsigned(self.form.type)

        def matrix(pieces: Array, transposed: bool) -> Array:
            numbers, k = np.ascontiguousarray(pieces).view(bits), 256 // width(self.form.type)
            return numbers.reshape(k, -1).T if transposed else numbers.reshape(-1, k)

        a = matrix(a, transposed_a) if a.dtype == np.uint8 else gather(a, 16, bits)
        products = product(self.form, a.reshape(64, -1), matrix(b, transposed_b))
        if negate_a != negate_b:
            products = -products
        return accumulate(self.form, products.reshape(4, 16, -1), d if use_d else None)


@functools.cache
def wgmma(spelling: str) -> Wgmma:
    columns = re.search(r"(?<=\.m64n)\d+", spelling)
    form = known_form(re.sub(r"(?<=\.m64n)\d+", "N", spelling), WGMMA_FORMS)
    assert columns, "every known form has a shape"
    return Wgmma(form, int(columns[0]))
