"""Runs kernels on the CPU, as their compiler made them, and reports what a GPU would hide.

docs/simulator.md is the manual. The parts, from the bottom up:

| part | job |
|---|---|
| faults | what can go wrong, and how it is told |
| values | what each PTX instruction computes |
| ptx | the machine: threads, memory and barriers, with every check |
| binary, run | what a kernel holds, and what its launches cost |
| session | the tensors and launches of one simulation |
| dsl, triton_driver | catch the launches of the CuTe DSL, and of Triton |
| host, shipped | `simulate`, and `simulate_topk` |
"""

from .faults import Fault, KernelFault, NotModelled
from .host import import_dsl, simulate
from .run import Access, Launched, Run
from .session import read_only, unwritten
from .shipped import backend_module, simulate_topk, steps_for

__all__ = [
    "Access",
    "Fault",
    "KernelFault",
    "Launched",
    "NotModelled",
    "Run",
    "backend_module",
    "import_dsl",
    "read_only",
    "simulate",
    "simulate_topk",
    "steps_for",
    "unwritten",
]
