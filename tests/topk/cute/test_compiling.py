"""Every kernel compiles for every card that the backend accepts. This needs no GPU."""

import pytest

pytest.importorskip("cutlass")

from course_lib.topk.cute_backend import compiled
from course_lib.topk.cute_backend.variants import Lanes, Maxima, Select
from course_lib.topk.formats import BF16, FP16, FP32, Order


@pytest.mark.parametrize(
    "arch",
    [
        "sm_90a",
        *(
            pytest.param(a, marks=pytest.mark.slow)
            for a in ("sm_80", "sm_89", "sm_100a", "sm_120a")
        ),
    ],
)
def test_each_kernel_compiles(arch, tmp_path):
    newer = arch.endswith("a")
    fp32, bf16, fp16 = Order(FP32, True), Order(BF16, False), Order(FP16, True)
    for number, variant in enumerate(
        [
            Lanes(fp32, 32, 4, aligned=True, popping=True, dependent=newer),
            Lanes(bf16, 8, 2, aligned=False, dependent=newer),
            Maxima(fp16, dependent=newer),
            Select(bf16, 32, vectors=4, dependent=newer),
            Select(fp32, 256, dependent=newer, sliced=True),
            Select(fp16, 512, blocks=8 if newer else 1, second_look=True, dependent=newer),
        ]
    ):
        folder = tmp_path / str(number)
        folder.mkdir()
        compiled.build(variant, arch, f"--keep-cubin --dump-dir {folder}")
        (cubin,) = folder.glob("*.cubin")
        assert cubin.read_bytes().startswith(b"\x7fELF")
