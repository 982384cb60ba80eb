"""Which parameter each pointer comes from.

Two tensors may be neighbours in memory, so an address alone cannot show that an index ran off the
end of one. An access must stay within the tensor that its pointer was made from.
"""

from __future__ import annotations

from collections import defaultdict
from functools import lru_cache

from .kernel import Address, Instruction, Kernel, names_in

Origin = tuple[str, int]  # A parameter, and an offset in it.
ANYWHERE: Origin = ("", 0)  # A value from memory might point into any tensor.

# The operands through which a pointer may pass. The others are indices.
_CARRIERS = {
    **dict.fromkeys(("mov", "cvta", "cvt", "sub"), slice(1, 2)),
    **dict.fromkeys(("add", "and", "or", "xor", "selp", "min", "max"), slice(1, 3)),
    "mad": slice(3, 4),
}


@lru_cache(maxsize=64)
def trace_origins(kernel: Kernel, pointers: frozenset[Origin]) -> dict[str, set[Origin]]:
    """For each register that holds a pointer: those of `pointers` that it may be made from."""
    origins: dict[str, set[Origin]] = defaultdict(set)
    users: dict[str, list[Instruction]] = defaultdict(list)
    for instruction in kernel.code:
        if not instruction.writes or kernel.widths[instruction.writes[0]] != 64:
            continue
        source = instruction.operands[-1]
        if isinstance(source, Address) and source.base in {name for name, _ in pointers}:
            for i, name in enumerate(instruction.writes):
                origins[name] |= {(source.base, source.offset + 8 * i)} & pointers
        elif instruction.base in _CARRIERS and isinstance(source, str):
            for name in instruction.reads:
                users[name].append(instruction)
            if source in kernel.variables:
                origins[instruction.writes[0]].add(ANYWHERE)
        elif instruction.base in ("ld", "atom", "mov", "mapa"):
            for name in instruction.writes:
                origins[name].add(ANYWHERE)

    todo = list(origins)
    while todo:
        for instruction in users[todo.pop()]:
            operands = instruction.operands[_CARRIERS[instruction.base]]
            parts = [origins[names_in(operand)[0]] for operand in operands]
            if instruction.base in ("add", "mad"):  # What is added to a pointer is an index.
                parts = [part for part in parts if part and ANYWHERE not in part] or parts
            result = instruction.writes[0]
            if news := set().union(*parts) - origins[result]:
                origins[result] |= news
                todo.append(result)
    return {name: found for name, found in origins.items() if found and ANYWHERE not in found}
