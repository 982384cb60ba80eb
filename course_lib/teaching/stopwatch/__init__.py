"""Timing on a GPU: the one timer behind every figure in the lessons and the benchmarks."""

from course_lib.teaching.stopwatch.timers import (
    between_us,
    capture,
    eager_us,
    graph_us,
    machine,
    replay_us,
    rotation,
    same_layout_copy,
)

__all__ = [
    "between_us",
    "capture",
    "eager_us",
    "graph_us",
    "machine",
    "replay_us",
    "rotation",
    "same_layout_copy",
]
