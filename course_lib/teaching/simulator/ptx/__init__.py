"""A machine that runs PTX on the CPU, and checks every access.

A register is a NumPy array with an element for each thread, so one instruction of many blocks is
one or two calls of NumPy. The modules, from the bottom up:

| modules | job |
|---|---|
| launch, record | what the machine is given, and what it gives back |
| kernel, parser, flow, origins | a kernel, its loops, and where its pointers come from |
| threads, context, knowledge, ordering | who runs, and what is certain to come before what |
| shadow, spaces, access, races, doubts, memory | checked loads, stores and atomics |
| machine, decoding, instructions | the state of a batch of threads, and what changes it |
| stalls, scheduler, execution | who goes next, and the limits on a launch |
"""

from .decoding import FAMILIES
from .execution import execute
from .launch import Buffer, Launch, Options, SharedArray
from .parser import parameter_sizes
from .record import Record, Traffic

__all__ = [
    "FAMILIES",
    "Buffer",
    "Launch",
    "Options",
    "Record",
    "SharedArray",
    "Traffic",
    "execute",
    "parameter_sizes",
]
