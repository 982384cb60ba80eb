"""A machine that runs PTX on the CPU, and checks every access."""

from .launch import Buffer, Launch, Options, SharedArray
from .record import Record, Traffic

__all__ = ["Buffer", "Launch", "Options", "Record", "SharedArray", "Traffic"]
