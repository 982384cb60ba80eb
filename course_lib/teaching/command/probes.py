"""Small real uses of each dependency. `doctor` runs each in a process of its own.

A probe returns what it found, or raises.
"""

import io
import sys
from typing import Any

from course_lib.teaching.languages import prepare_languages
from course_lib.teaching.machine import gpu_suits_the_dsl, has_gpu


def _agrees_with_the_reference(backend: str, device: str) -> None:
    import torch

    from course_lib.topk import topk

    scores = torch.randn(2, 1024 if device == "cuda" else 16)
    found = topk(scores.to(device), 4, backend=backend)[1].cpu()
    if not torch.equal(found, scores.sort(descending=True, stable=True).indices[:, :4]):
        raise RuntimeError(f"the {backend} backend gave a wrong answer")


def torch_() -> str:
    import torch

    _agrees_with_the_reference("reference", "cpu")
    return f"{torch.__version__}, ran a top-k"


def gpu() -> str:
    if not has_gpu():
        raise RuntimeError("torch finds no NVIDIA GPU")
    import torch

    _agrees_with_the_reference("reference", "cuda")
    major, minor = torch.cuda.get_device_capability()
    return f"{torch.cuda.get_device_name()}, sm_{major}{minor}"


def triton_() -> str:
    prepare_languages()
    import triton

    _agrees_with_the_reference("triton", "cuda" if has_gpu() else "cpu")
    return f"{triton.__version__}, ran a kernel {'on the GPU' if has_gpu() else 'in the simulator'}"


def cutlass_() -> str:
    import cutlass
    import torch
    import tvm_ffi  # noqa: F401

    from course_lib.teaching.simulator import simulate

    maxima = torch.empty(2)
    simulate("course_lib.examples.cute_maxima:block_a_row", torch.arange(16.0).view(2, 8), maxima)
    if maxima.tolist() != [7, 15]:
        raise RuntimeError("a simulated kernel gave a wrong answer")
    if gpu_suits_the_dsl():
        _agrees_with_the_reference("cute", "cuda")
        return f"{cutlass.__version__}, ran a kernel on the GPU"
    return f"{cutlass.__version__}, compiled and simulated a kernel"


def matplotlib_() -> str:
    import matplotlib

    from course_lib.teaching.figures import bars

    bars({"one": 1.0}, "µs").savefig(io.BytesIO())
    return f"{matplotlib.__version__}, drew a picture"


def ipywidgets_() -> str:
    import ipywidgets

    ipywidgets.IntSlider()
    return f"{ipywidgets.__version__}, made a slider"


def jupyterlab_() -> str:
    from jupyter_client.manager import run_kernel
    from jupyterlab.labapp import LabApp

    with run_kernel(kernel_name="python3") as client:
        kernel: Any = client  # its declared type lacks the blocking calls
        reply = kernel.execute_interactive("import course_lib, nbformat", output_hook=id)
    if reply["content"]["status"] != "ok":
        raise RuntimeError("Jupyter's python3 kernel belongs to an environment without the course")
    return f"{LabApp.version}, ran a cell"


def checker() -> str:
    from course_lib.teaching import catalog
    from course_lib.teaching.checking.checker import check_source

    exercise = catalog.find("best_index")
    result = check_source(exercise, exercise.solution().encode())
    if result.status != "passed":
        raise RuntimeError(result.message.splitlines()[-1])
    return "passed a solution, with hypothesis and psutil"


def slides_() -> str:
    import nbval.plugin  # noqa: F401

    from course_lib.teaching import catalog, slides

    slides.deck(catalog.lessons(["00"])[0])
    return "exported a deck, with reveal.js; nbval loads"


if __name__ == "__main__":
    try:
        print(f"\n{globals()[sys.argv[1]]()}")
    except Exception as error:
        print(f"\n{type(error).__name__}: " * (type(error) is not RuntimeError), end="")
        print(" ".join(str(error).split())[:300])
        sys.exit(1)
