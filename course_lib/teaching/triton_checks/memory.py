"""Judging each access before it happens: bounds, read-only, unwritten memory and races."""

from __future__ import annotations

from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray

from course_lib.interop.readonly import const_address
from course_lib.interop.storages import as_bytes
from course_lib.teaching.triton_checks.records import Access, Argument, KernelFault, Trace

POISON = 0x7B  # four of these make about 1.3e36 as a float32, and 2,071,690,107 as an int32
NOBODY = -1
_VERBS = {"load": "loads", "store": "stores to", "atomic": "updates"}


def argument_for(name: str, tensor: Any, read_only: bool = False) -> Argument:
    """A tensor or a read-only wrapper, described without ending copy-on-write."""
    address = const_address(tensor) if isinstance(tensor, torch.Tensor) else tensor.data_ptr()
    shape, strides = tuple(tensor.shape), tuple(tensor.stride())
    return Argument(name, address, tensor.dtype.itemsize, shape, strides, read_only)


class Buffer:
    """One allocation, and for each of its bytes the last access that wrote it and that read it."""

    def __init__(self, tensor: torch.Tensor) -> None:
        self.storage = tensor.untyped_storage()  # kept, so that no other buffer gets its address
        self.bytes = as_bytes(self.storage)
        self.is_input = self.is_copy = self.is_poisoned = False  # a copy is torch's, of an input
        self.writer = np.full(len(self.bytes), NOBODY, np.int32)
        self.reader = self.writer.copy()

    @property
    def start(self) -> int:
        return const_address(self.bytes)

    def peek(self, places: NDArray[np.int64]) -> NDArray[np.uint8]:
        return self.bytes[torch.from_numpy(places)].numpy()

    def unwritten(self, places: NDArray[np.int64]) -> NDArray[np.bool_]:
        """For each row of byte positions, whether neither a kernel nor torch has filled it."""
        untouched = np.all(self.writer[places] == NOBODY, axis=-1) & self.is_poisoned
        if untouched.any():
            untouched &= np.all(self.peek(places) == POISON, axis=-1)
        return np.asarray(untouched)


class Memory:
    """The buffers that a trace knows of, and the rules for touching them."""

    def __init__(self, trace: Trace) -> None:
        self.trace = trace
        self.buffers: dict[int, Buffer] = {}
        # Programs run one after another, so two positions in `trace.accesses` tell whose one is.
        self.launch_start = self.program_start = 0
        self.may_be_ordered = False

    def buffer(self, tensor: torch.Tensor) -> Buffer:
        key = id(tensor.untyped_storage())
        if key not in self.buffers:
            self.buffers[key] = Buffer(tensor)
        return self.buffers[key]

    def holds_input(self, tensor: torch.Tensor) -> bool:
        known = self.buffers.get(id(tensor.untyped_storage()))
        return bool(known and (known.is_input or known.is_copy))

    def begin_launch(self) -> None:
        self.launch_start = len(self.trace.accesses)

    def begin_program(self) -> None:
        self.program_start = len(self.trace.accesses)
        self.may_be_ordered = False

    def admit(self, access: Access, values: NDArray[Any] | None) -> None:
        """Record `access`, or raise `KernelFault` if it must not happen."""
        self.trace.accesses.append(access)
        addresses = access.addresses[access.mask]
        if not len(addresses):
            return
        _check_bounds(access, addresses)
        holders = [b for b in self.buffers.values() if 0 <= addresses[0] - b.start < len(b.writer)]
        if not holders:  # made outside the trace, and passed read-only
            return
        buffer = holders[-1]
        places = (addresses - buffer.start)[:, None] + np.arange(access.itemsize)
        access.input_bytes = access.nbytes * any(b.is_input or b.is_copy for b in holders)
        if access.kind != "store" and (unwritten := buffer.unwritten(places)).any():
            advice = "nothing has written yet. torch.empty leaves whatever was in the memory."
            raise _fault(access, "uninitialised", addresses[unwritten][0], f"which {advice}")
        # Programs can order themselves through atomics, so after one we cannot call it a race.
        self.may_be_ordered |= access.kind == "atomic"
        if not self.may_be_ordered:
            self._check_races(access, buffer, places, values)
        number = len(self.trace.accesses) - 1
        if access.kind == "load":  # the launch's first reader stays on record
            stale = places[buffer.reader[places] < self.launch_start]
            buffer.reader[stale] = number
        else:
            buffer.writer[places] = number

    def _check_races(
        self, access: Access, buffer: Buffer, places: NDArray[np.int64], values: NDArray[Any] | None
    ) -> None:
        """Programs run in any order, so none may depend on what another does in this launch."""

        def by_others(numbers: NDArray[np.int32]) -> NDArray[np.bool_]:
            return (self.launch_start <= numbers) & (numbers < self.program_start)

        clashes = [(buffer.writer, by_others(buffer.writer[places]))]
        if values is not None:
            new = np.ascontiguousarray(values[access.mask]).view(np.uint8).reshape(places.shape)
            _check_lanes_agree(access, places[:, 0] + buffer.start, new)
            clashes.append((buffer.reader, by_others(buffer.reader[places])))
            if any(clash.any() for _, clash in clashes):  # rewriting the same bytes is harmless
                changes = new != buffer.peek(places)
                clashes = [(record, clash & changes) for record, clash in clashes]
        for record, clash in clashes:
            if clash.any():
                other = self.trace.accesses[record[places[clash][0]]]
                address = places[clash.any(axis=1)][0, 0] + buffer.start
                raise _fault(
                    access,
                    "race",
                    address,
                    f"which {other.who} also {_VERBS[other.kind]}. On a GPU programs run in any "
                    "order, so the result would be left to chance.",
                )

    def last_writer(self, tensor: torch.Tensor) -> NDArray[np.int32]:
        """For each element of `tensor`, the number of the access that stored it, or `NOBODY`."""
        return self.buffer(tensor).writer[self._places(tensor)[..., 0]]

    def require_written(self, tensor: torch.Tensor, name: str) -> None:
        """Raise `KernelFault` if an element of `tensor` still holds what `torch.empty` left."""
        buffer, places = self.buffer(tensor), self._places(tensor)
        missing = buffer.unwritten(places)
        if not missing.any():
            return
        index = np.argwhere(missing)[0]
        place = int(places[tuple(index)][0])
        message = (
            f"{name}{index.tolist()} (address {buffer.start + place:#x}) was never written; "
            f"{missing.sum():,} of its {missing.size:,} elements were not."
        )
        written, nearest = np.flatnonzero(buffer.writer != NOBODY), None
        if len(written):
            nearest = self.trace.accesses[buffer.writer[written[abs(written - place).argmin()]]]
            message += (
                f" The store that came nearest is by {nearest.who}. Is the grid too small, or the "
                "mask too tight?"
            )
        raise KernelFault(message, "unwritten", buffer.start + place, nearest)

    def require_inputs_intact(self, outputs: list[torch.Tensor]) -> None:
        """Raise `KernelFault` if a kernel stored into an input that is not among the outputs."""
        for buffer in set(self.buffers.values()) - {self.buffer(output) for output in outputs}:
            if buffer.is_input and len(written := np.flatnonzero(buffer.writer != NOBODY)):
                store = self.trace.accesses[buffer.writer[written[0]]]
                reason = "which is an input. The caller's data must be left as it was."
                raise _fault(store, "input", buffer.start + written[0], reason)

    def _places(self, tensor: torch.Tensor) -> NDArray[np.int64]:
        offsets = argument_for("", tensor).offsets + int(tensor.storage_offset())
        return np.asarray(offsets * tensor.itemsize)[..., None] + np.arange(tensor.itemsize)


def _fault(access: Access, kind: str, address: Any, reason: str) -> KernelFault:
    place = access.argument.spell(int(address))
    message = f"{access.who.capitalize()} {_VERBS[access.kind]} {place}, {reason}"
    return KernelFault(message, f"{kind} {access.kind}", int(address), access)


def _check_bounds(access: Access, addresses: NDArray[np.int64]) -> None:
    argument = access.argument
    if access.kind != "load" and argument.read_only:
        raise _fault(access, "read-only", addresses[0], f"but {argument.name} is read-only.")
    stray = ~(argument.owns(addresses) & argument.owns(addresses + access.itemsize - 1))
    if stray.any():
        advice = "Is a mask missing?" if access.mask.all() else "Is the mask or an offset wrong?"
        if 0 < access.offsets[access.mask][stray][0] < argument.offsets.max(initial=0):
            advice = "It lies between two of them. Is a stride left out, or a mask?"
        lanes = f"{stray.sum():,} of its {access.mask.size:,} lanes"
        reason = f"which is no element of {argument} ({lanes} stray). {advice}"
        raise _fault(access, "stray", addresses[stray][0], reason)
    if (crooked := addresses % access.itemsize != 0).any():
        reason = f"which is not a multiple of {access.itemsize} bytes, the size of the access."
        raise _fault(access, "misaligned", addresses[crooked][0], reason)


def _check_lanes_agree(
    access: Access, addresses: NDArray[np.int64], values: NDArray[np.uint8]
) -> None:
    order = np.argsort(addresses, kind="stable")
    addresses, values = addresses[order], values[order]
    differ = (addresses[1:] == addresses[:-1]) & np.any(values[1:] != values[:-1], axis=1)
    if differ.any():
        reason = "from several lanes with different values. On a GPU any one of them may win."
        raise _fault(access, "collision", addresses[1:][differ][0], reason)
