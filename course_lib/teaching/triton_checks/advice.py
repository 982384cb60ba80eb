"""What to do about the errors of Triton's that a beginner meets, which seldom say so themselves."""

import re

_ADVICE = {
    r"Boolean value of Tensor with more than one value": (
        "An `if` or a `while` asks for one answer, but each element of a tile has its own. Use "
        "`mask=` or `tl.where`, and join masks as `(a < b) & (c < d)`, with the parentheses."
    ),
    r"unsupported tensor index|`_semantic` argument.*\n.*\w\[": (
        "A subscript may hold only `:` and `None`. Through a pointer, read with `tl.load(x + i)`. "
        "From a tile, pick an element by a sum: `tl.sum(tl.where(positions == i, tile, 0))`."
    ),
    r"^print\(": 'In a kernel, `print` takes a string and then values: `print("i", i)`.',
    r"must have type `constexpr\[int\]`|arguments must be of type tl.constexpr": (
        "A tile's shape must be known at compile time. A value stops being a constant when it is "
        "assigned to a plain variable, or comes from `range`. Write the expression where it is "
        "used, and loop with `tl.static_range`."
    ),
    r"Shape element \d+ must be a power of 2": (
        "Work out each size of the shape: Triton does not take -1 for one."
    ),
    r"Scalar -?\d+ is out of range for type": (
        "A Python number takes the type of the tile beside it, and this one does not fit. Make it "
        "in that type from one that does, as in `tl.full((), 1, x.dtype) << bit`."
    ),
    r"block redefines it as|Loop-carried variable": (
        "A variable must keep its type and shape through a loop or an `if`. Arithmetic with a "
        "wider integer, such as a loop's counter, widens the result: convert it back with `.to`."
    ),
    r"'int' object has no attribute": (
        "An integer argument that equals 1 is compiled in as a plain int: write "
        "tl.cast(n, tl.int64), not n.to(tl.int64)."
    ),
}


def advised(reason: str, line: str = "") -> str:
    """`reason`, with a line of advice after it if it or the `line` of source calls for any.

    >>> print(advised("Shape element 0 must be a power of 2"))
    Shape element 0 must be a power of 2
    Work out each size of the shape: Triton does not take -1 for one.
    """
    said = f"{reason}\n{line}"
    advice = [text for pattern, text in _ADVICE.items() if re.search(pattern, said, re.MULTILINE)]
    return "\n".join([reason, *advice])
