"""Record the card's answers to the probes. From the project's root:

    python -m tests.simulator.recorded.record assemble        # anywhere: is it all valid PTX?
    python -m tests.simulator.recorded.record run all.npz     # on an H100: every answer, whole
    python -m tests.simulator.recorded.record store all.npz   # anywhere: what the tests replay

A test that fails on a digest cannot say which operands it was. `differences all.npz` can.
"""

import ctypes
import json
import multiprocessing
import os
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import typer
from cuda.bindings import driver
from triton import knobs

from .replay import DIGESTS, NUMBERS, all_probes, on_the_machine

app = typer.Typer(help=__doc__)
DATA_TYPES = {"u": "UINT", "s": "INT", "f": "FLOAT", "bf": "BFLOAT"}


def cubin(probe):
    with tempfile.TemporaryDirectory() as folder:
        source, binary = Path(folder, "probe.ptx"), Path(folder, "probe.cubin")
        source.write_text(probe.ptx)
        subprocess.run([knobs.nvidia.ptxas.path, "-arch=sm_90a", source, "-o", binary], check=True)
        return binary.read_bytes()


def call(function, *arguments):
    status, *results = function(*arguments)
    if status != driver.CUresult.CUDA_SUCCESS:
        raise RuntimeError(f"{function.__name__}: {status!r}")
    return results[0] if results else None


def drivers_map(wanted, base):
    """The 128 bytes that the driver makes for a `TensorMap` whose address is an offset."""
    letters = wanted.type.rstrip("0123456789")
    name = "TFLOAT32" if wanted.round_to_tf32 else DATA_TYPES[letters] + wanted.type[len(letters) :]
    made = call(
        driver.cuTensorMapEncodeTiled,
        getattr(driver.CUtensorMapDataType, f"CU_TENSOR_MAP_DATA_TYPE_{name}"),
        len(wanted.shape),
        base + wanted.address,
        [driver.cuuint64_t(n) for n in wanted.shape],
        [driver.cuuint64_t(n) for n in wanted.strides or (16,)],
        [driver.cuuint32_t(n) for n in wanted.box_shape],
        [driver.cuuint32_t(1) for _ in wanted.shape],
        driver.CUtensorMapInterleave(0),
        driver.CUtensorMapSwizzle(wanted.swizzle),
        driver.CUtensorMapL2promotion(2),
        driver.CUtensorMapFloatOOBfill(int(wanted.nan_fill)),
    )
    return np.frombuffer(ctypes.string_at(made.getPtr(), 128), np.uint64).copy()


def on_the_card(binary, grid, block, cluster, shared_bytes, buffers, maps):
    """Launch once. Returns the buffers as the kernel left them, and the driver's tensor maps."""
    call(driver.cuInit, 0)
    call(driver.cuCtxSetCurrent, call(driver.cuDevicePrimaryCtxRetain, call(driver.cuDeviceGet, 0)))
    kernel = call(driver.cuModuleGetFunction, call(driver.cuModuleLoadData, binary), b"probe")
    addresses = [int(call(driver.cuMemAlloc, array.nbytes)) for array in buffers.values()]
    for address, array in zip(addresses, buffers.values(), strict=True):
        call(driver.cuMemcpyHtoD, address, array, array.nbytes)
    maps = [drivers_map(wanted, addresses[0]) for wanted in maps]
    parameters = [np.array([address], np.uint64) for address in addresses] + maps
    pointers = np.array([parameter.ctypes.data for parameter in parameters], np.uint64)

    config = driver.CUlaunchConfig()
    config.gridDimX, config.gridDimY, config.gridDimZ = grid
    config.blockDimX, config.blockDimY, config.blockDimZ = block
    config.sharedMemBytes = shared_bytes
    if cluster > 1:
        attribute = driver.CUlaunchAttribute()
        attribute.id = driver.CUlaunchAttributeID.CU_LAUNCH_ATTRIBUTE_CLUSTER_DIMENSION
        size = attribute.value.clusterDim
        size.x, size.y, size.z = cluster, 1, 1
        config.attrs, config.numAttrs = [attribute], 1
    call(driver.cuLaunchKernelEx, config, kernel, pointers.ctypes.data, 0)
    call(driver.cuCtxSynchronize)
    for address, array in zip(addresses, buffers.values(), strict=True):
        call(driver.cuMemcpyDtoH, array, address, array.nbytes)
    for words in maps:
        words[0] -= addresses[0]
    return buffers, maps


@app.command()
def assemble():
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        return list(pool.map(cubin, all_probes()))


@app.command()
def run(path: Path):
    """A kernel that fails spoils its process's CUDA context, so they run in a worker."""
    answers, failed, worker = {}, [], None
    for probe, binary in zip(all_probes(), assemble(), strict=True):
        worker = worker or multiprocessing.get_context("fork").Pool(1)
        shape = probe.grid, probe.block, probe.cluster, probe.shared_bytes
        job = worker.apply_async(on_the_card, (binary, *shape, probe.buffers(), probe.maps))
        try:
            buffers, maps = job.get(timeout=8)
        except (RuntimeError, multiprocessing.TimeoutError) as error:
            failed.append(f"{probe.name}: {error!r}")
            worker = worker.terminate()
            continue
        answers |= {answer.label: answer.bits(buffers) for answer in probe.answers}
        answers |= {f"{probe.name}: map {i}": words for i, words in enumerate(maps)}
    np.savez_compressed(path, **answers)
    sys.exit("\n".join(failed) or 0)


@app.command()
def store(path: Path):
    whole, digests = dict(np.load(path)), {}
    for probe in all_probes():
        for answer in probe.answers:
            if not answer.close:
                digests[answer.label] = answer.digest(whole.pop(answer.label))
    DIGESTS.write_text(json.dumps(digests, indent=0, sort_keys=True) + "\n")
    np.savez_compressed(NUMBERS, **whole)


@app.command()
def differences(path: Path, only: str = ""):
    whole = np.load(path)
    for probe in all_probes():
        if only in probe.name:
            buffers = on_the_machine(probe)
            for answer in probe.answers:
                ours, cards = answer.bits(buffers), whole[answer.label]
                if answer.digest(ours) != answer.digest(cards):
                    same = answer.close(ours, cards) if answer.close else ours == cards
                    for i in np.flatnonzero(~same)[:3]:
                        print(f"{answer.label} [{i}]: {ours[i]:#x} here, {cards[i]:#x} on the card")


if __name__ == "__main__":
    app()
