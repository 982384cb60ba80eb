"""From a variant to its compiled kernel. Of the host code, only this needs the DSL."""

from collections.abc import Callable
from typing import Any

from course_lib.topk import cute_cache

from .kernels import maxima
from .kernels.lanes import kernel as lanes
from .kernels.select import kernel as select
from .variants import Lanes, Maxima, Select, Variant

LAUNCHES = {Select: select.launch, Maxima: maxima.launch, Lanes: lanes.launch}


def build(variant: Variant, arch: str, options: str = "") -> Any:
    """Compile for an architecture such as "sm_90a". This needs no GPU."""
    return cute_cache.build(LAUNCHES[type(variant)], variant, arch, options)


def kernel(variant: Variant, arch: str) -> Callable[..., None]:
    """The variant's `launch`, to be called with plain integers and a stream."""
    return cute_cache.kernel(LAUNCHES[type(variant)], variant, arch)
