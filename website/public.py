"""The public modules. What their `__all__` lists is in the API reference, and is a promise.

A learner's stubs and notebooks import nothing else of the library but `course_lib.examples` and
their own lesson's folder. When one of these names moves, add a row to `lessons/changes.toml`.
"""

MODULES = [
    "course_lib.layout",
    "course_lib.tensor",
    "course_lib.tensor.windows",
    "course_lib.interop",
    "course_lib.interop.cute_lists",
    "course_lib.interop.triton_lists",
    "course_lib.topk",
    "course_lib.topk.arguments",
    "course_lib.topk.formats",
    "course_lib.topk.keys",
    "course_lib.topk.cute_helpers",
    "course_lib.topk.triton_helpers",
    "course_lib.teaching",
    "course_lib.teaching.catalog",
    "course_lib.teaching.cute_checks",
    "course_lib.teaching.drawing",
    "course_lib.teaching.drawing.kernel_traffic",
    "course_lib.teaching.drawing.style",
    "course_lib.teaching.hard_inputs",
    "course_lib.teaching.judge",
    "course_lib.teaching.machine",
    "course_lib.teaching.simulator",
    "course_lib.teaching.stopwatch",
    "course_lib.teaching.stopwatch.floor",
    "course_lib.teaching.triton_checks",
]
