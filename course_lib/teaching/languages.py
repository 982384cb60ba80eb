"""Getting Triton and the CuTe DSL ready to run here, with a GPU or without."""

import contextlib
import os
import sys

from course_lib.teaching.machine import gpu_suits_the_dsl, has_gpu


def prepare_languages(*, binaries: bool = True) -> None:
    """With no GPU, send every launch to the simulator.

    Without `binaries` Triton compiles only as far as PTX, which is quicker.
    """
    os.environ.setdefault("TRITON_DEFAULT_FP_FUSION", "1")  # the default, but 3.9 warns if unset
    if "triton" not in sys.modules:
        os.environ.pop("TRITON_INTERPRET", None)  # with it set, Triton compiles nothing
    if not gpu_suits_the_dsl():
        from course_lib.teaching.simulator.host import simulate_the_dsl_always

        simulate_the_dsl_always()
    if has_gpu():
        return
    with contextlib.suppress(ImportError):  # A cell that needs Triton will say that it is missing.
        from course_lib.teaching.simulator import triton_driver

        triton_driver.install(binaries=binaries)
