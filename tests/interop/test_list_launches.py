"""One launch reads a list of differently shaped and strided tensors, in each kernel language."""

import itertools
import os
import re
import subprocess
import sys

import pytest
import torch

from course_lib.interop import IndexList, TensorInfoList, any_cow

DEVICE = "cuda" if torch.cuda.is_available() else "cpu"
INDEX_TYPES = [torch.int32, torch.int64]


def matrices(device, dtype=torch.float32, shift=0):
    """Views of one copy-on-write tensor: sliced, transposed, broadcast, misaligned and empty."""
    values = torch.randperm(2000, generator=torch.Generator().manual_seed(shift))
    x = torch._lazy_clone(values.reshape(40, 50).to(device, dtype))[shift:, shift:]
    return [x[:3, :7], x.T[1::2, 3:20], x[5:6, 1:2], x[2].expand(9, -1), x[:0], x[:16, :32]][shift:]


def arguments(tensors, index_dtype, length=8):
    *starts, total = itertools.accumulate((t.numel() for t in tensors), initial=0)
    return (
        TensorInfoList(tensors, length, index_dtype=index_dtype),
        IndexList(starts, length, index_dtype=index_dtype),
        tensors[0].new_full((total + 8,), -1),
    )


def assert_concatenates(concatenate, tensors, index_dtype, length=8):
    shared = any_cow(*tensors)
    infos, starts, out = arguments(tensors, index_dtype, length)
    concatenate(infos, starts, out)
    assert any_cow(*tensors) == shared
    assert torch.equal(out, torch.cat([*(t.flatten() for t in tensors), out.new_full((8,), -1)]))


def launcher(language):
    pytest.importorskip({"triton": "triton", "cute": "cutlass"}[language])
    return pytest.importorskip(f"course_lib.examples.concatenate_{language}").concatenate


@pytest.mark.parametrize("index_dtype", INDEX_TYPES, ids=str)
def test_triton_reads_a_list(index_dtype):
    assert_concatenates(launcher("triton"), matrices(DEVICE), index_dtype)


@pytest.mark.skipif(DEVICE == "cuda", reason="the GPU tests launch this form for real")
@pytest.mark.parametrize("index_dtype", INDEX_TYPES, ids=str)
def test_the_words_sent_to_a_gpu_unpack_to_the_same_list(index_dtype, monkeypatch):
    concatenate = launcher("triton")
    from course_lib.interop.triton_lists import pack_infos

    monkeypatch.setattr(TensorInfoList, "for_triton", lambda s: pack_infos(s, interpreted=False))
    assert_concatenates(concatenate, matrices("cpu"), index_dtype)


def test_a_triton_kernel_may_store_only_through_a_writable_list():
    triton = pytest.importorskip("triton")
    global tl, pick, pick_index  # a kernel sees its module's globals only
    import triton.language as tl

    from course_lib.interop.triton_lists import pick, pick_index

    @triton.jit
    def set_last(infos, values):
        data, sizes, strides = pick(infos, tl.program_id(0))
        tl.store(data + (sizes[0] - 1) * strides[0], pick_index(values, tl.program_id(0)))

    original = torch.zeros(6, dtype=torch.int64, device=DEVICE)
    shared = torch._lazy_clone(original)
    infos = TensorInfoList([shared[::2], shared[1:4:2]])
    values = IndexList([-(2**61), 2**61 - 1], index_dtype=torch.int64).for_triton()
    with pytest.raises(Exception, match=r"constant pointer|may only be read"):
        set_last[(2,)](infos.for_triton(), values)
    set_last[(2,)](infos.for_triton(writable=True), values)
    assert shared.tolist() == [0, 0, 0, 2**61 - 1, -(2**61), 0] and not original.any()


def print_compiled_parameters():
    """For sm_90, with no GPU: how many variants each language needs, and their parameter bytes."""
    import cuda.bindings.driver as cuda
    import cutlass.cute as cute
    import triton
    from triton.backends.compiler import GPUTarget
    from triton.compiler import ASTSource, make_backend
    from triton.runtime.jit import create_function_from_signature

    from course_lib.examples.concatenate_cute import launch
    from course_lib.examples.concatenate_triton import concatenate_kernel as kernel
    from course_lib.interop.triton_lists import pack_infos

    def parameter_bytes(ptx):
        return sum(int(bits) // 8 for bits in re.findall(r"^\s*\.param \.[ubs](\d+)", ptx, re.M))

    target = GPUTarget("cuda", 90, 32)
    backend = make_backend(target)
    bind = create_function_from_signature(kernel.signature, kernel.params, backend)
    for index_dtype in INDEX_TYPES:
        variants = set()
        for shift in range(3):
            infos, starts, out = arguments(matrices(DEVICE, shift=shift), index_dtype)
            bound = bind(pack_infos(infos, interpreted=False), starts.for_triton(), out, BLOCK=256)
            variants.add(str(bound[1]))
        _, *source = kernel._pack_args(backend, {}, *bound)
        ptx = triton.compile(ASTSource(kernel, *source), target=target).asm["ptx"]
        outputs = TensorInfoList([out], index_dtype=index_dtype)
        lists = (infos, starts, outputs)
        options = "--gpu-arch sm_90a --keep-ptx"
        compiled = cute.compile(
            launch, *(x.for_cute() for x in lists), cuda.CUstream(0), options=options
        )
        print(
            len(variants),
            parameter_bytes(ptx) - infos.nbytes - 8 * len(starts),
            parameter_bytes(compiled.__ptx__) - sum(x.nbytes for x in lists),
        )


@pytest.mark.slow
def test_both_kernels_compile_with_the_list_among_their_parameters(tmp_path, pytestconfig):
    launcher("triton"), launcher("cute")
    path = os.pathsep.join([str(pytestconfig.rootpath), os.environ.get("PYTHONPATH", "")])
    environment = os.environ | {"TRITON_INTERPRET": "0", "PYTHONPATH": path}
    output = subprocess.check_output([sys.executable, __file__], env=environment, cwd=tmp_path)
    # One Triton variant serves all lists. It also takes `out`, and two pointers of its own.
    assert output.decode().splitlines() == ["1 24 0"] * 2


@pytest.mark.gpu
@pytest.mark.parametrize("language", ["triton", "cute"])
@pytest.mark.parametrize(
    ("index_dtype", "dtype", "copies"),
    [(torch.int32, torch.float32, 10), (torch.int64, torch.bfloat16, 1)],
    ids=str,
)
def test_one_launch_reads_the_list_and_nothing_is_copied(language, index_dtype, dtype, copies):
    tensors = matrices("cuda", dtype) * copies
    concatenate, length = launcher(language), len(tensors) + 4
    assert_concatenates(concatenate, tensors, index_dtype, length)
    assert any_cow(tensors[0])
    prepared = arguments(tensors, index_dtype, length)
    with torch.profiler.profile(activities=[torch.profiler.ProfilerActivity.CUDA]) as profile:
        concatenate(*prepared)
        torch.cuda.synchronize()
    on_device = [
        e.name for e in profile.events() if e.device_type == torch.autograd.DeviceType.CUDA
    ]
    assert len(on_device) == 1 and "concatenate_kernel" in on_device[0], on_device


@pytest.mark.gpu
@pytest.mark.parametrize("language", ["triton", "cute"])
def test_a_64_bit_index_reaches_past_element_2_to_the_31(language):
    storage = torch.empty(2**32 + 8, dtype=torch.int8, device="cuda")
    far = storage.as_strided((3, 4), (2**31, 2))
    far.copy_(torch.arange(12).reshape(3, 4))
    assert_concatenates(launcher(language), [far.T, far[1:]], torch.int64)


def test_a_list_that_a_launch_cannot_carry_is_refused(monkeypatch):
    launcher("triton"), launcher("cute")
    with pytest.raises(ValueError, match="4104 bytes"):
        IndexList(513).for_triton()
    monkeypatch.setattr(torch.cuda, "is_available", lambda: True)
    with pytest.raises(ValueError, match="tensors on cpu"):
        TensorInfoList([torch.zeros(2)]).for_cute()


if __name__ == "__main__":
    print_compiled_parameters()
