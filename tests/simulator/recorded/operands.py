"""Operands for the probes: every type's edge values, and random ones that often tie or cancel."""

import functools

import numpy as np

from course_lib.teaching.simulator.values.formats import FLOATS, element, is_float, unsigned, width


@functools.cache
def edges(type_):
    """At most 36 values, so that every pair of them fits in a probe."""
    bits = width(type_)
    top = 1 << bits - 1
    if is_float(type_):
        format_ = FLOATS[type_]
        normal = 1 << format_.fraction_bits
        infinity = top - normal
        one, half, two, three, more = format_.write(np.array([1, 0.5, 2, 3, 2.5])).tolist()
        magnitudes = [0, 1, normal // 2, normal - 1, normal, normal + 1, half, one - 1, one]
        magnitudes += [one + 1, two, more, three, infinity - normal, infinity - 1, infinity]
        magnitudes += [infinity + 1, infinity + normal // 2]  # a signalling NaN, and a quiet one
        return np.array([m | sign for m in magnitudes for sign in (0, top)], unsigned(type_))
    values = [0, 1, 2, 3, 7, 8, 15, 16, 24, 31, 32, 33, 63, 64, 65, 127, 128, 255, 256, 257]
    values += [-1, -2, -128, -129, top - 1, top, top + 1, top >> 1, 2**15, 2**16 - 1, -(2**15) - 1]
    values += [2**24 + 1, 2**31, 2**32 - 1, 2**53 + 1, 2**62 + 2**38 + 1]
    return np.array([value % (2 * top) for value in values], unsigned(type_))


def scattered(random, type_, count):
    """Random bits, of every length. Floats are mostly of sizes that meet in a sum."""
    if type_ == "pred":
        return random.randint(2, size=count).astype(bool)
    if element(type_) != type_:
        return scattered(random, element(type_), 2 * count).view(unsigned(type_))
    dtype = unsigned(type_)
    noise = np.frombuffer(random.bytes(count * dtype.itemsize), dtype)
    kind = random.randint(8, size=count)
    if width(type_) == 8:
        return noise
    if not is_float(type_):
        short = noise >> random.randint(width(type_), size=count).astype(dtype)
        return np.select([kind < 2, kind < 4, kind < 5], [noise % 70, short, -short], noise)
    format_ = FLOATS[type_]
    cut = random.randint(format_.fraction_bits + 1, size=count).astype(dtype)
    fraction = np.where(random.randint(3, size=count), noise >> cut << cut, noise)
    fraction = np.where(random.randint(8, size=count), fraction, ~fraction)
    low, high = np.array(
        [(-4, 5), (-4, 5), (-4, 12), (-28, 18), (-70, 70), (-152, -120), (120, 130), (-1100, 1100)]
    )[kind].T
    bias = 1 - format_.lowest_exponent
    exponent = random.randint(low, high) + bias
    exponent = np.where((exponent < 0) | (exponent > 2 * bias), exponent % (2 * bias), exponent)
    fraction &= (1 << format_.fraction_bits) - 1
    return noise & format_.sign | exponent.astype(dtype) << format_.fraction_bits | fraction


def operands(random, types, count):
    """An array for each type. They begin with every pair of edges of the first two."""
    arrays = [scattered(random, type_, count).copy() for type_ in types]
    pairs = np.indices((36, 36)).reshape(2, -1)[::-1]
    picks = [*pairs, *random.randint(36, size=(2, 36 * 36))] if types[1:] else [np.arange(36)]
    for array, type_, pick in zip(arrays, types, picks, strict=False):
        if type_ == "pred":
            continue
        if element(type_) == type_:
            array[: len(pick)] = edges(type_)[pick]
        else:
            halves = edges(element(type_))[np.stack([pick, pick[::-1]], 1)]
            array[: len(pick)] = halves.view(array.dtype)[:, 0]
    if len(types) == 1 and types[0] in FLOATS:  # NaNs with payloads
        arrays[0][44:60] |= edges(types[0])[-6]
    if types == ("f64",):  # just under the smallest normal f32, where flushing and rounding meet
        arrays[0][36:44] = (2.0**-126 * (1 - 2.0 ** -np.arange(22, 30))).view(np.uint64)
    if types == types[:1] * 3 and types[2] in FLOATS:  # products that the addend all but cancels
        format_ = FLOATS[types[2]]
        with np.errstate(all="ignore"):
            a, b = (format_.read(array[-128:]) for array in arrays[:2])
            arrays[2][-128:] = format_.write(np.nan_to_num(-a * b))
    return arrays
