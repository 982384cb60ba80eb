"""The library works without PyTorch's private names. The other tests here use them."""

import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

from course_lib.topk import torch_compat

HERE, PACKAGE = Path(__file__).parent, Path(torch_compat.__file__).parent


def test_no_other_module_uses_a_private_name():
    private = re.compile(r"\btorch(\.\w+)*\._[a-zA-Z]|from torch\S* import .*\b_[a-zA-Z]")
    users = [path.name for path in PACKAGE.rglob("*.py") if private.search(path.read_text())]
    assert users == []


def test_a_missing_name_is_none():
    assert torch_compat.private("_C._dynamo.guards.NoSuchThing") is None
    assert torch_compat.private("_no_such_module.name") is None


@pytest.mark.slow
def test_the_import_survives_the_loss_of_a_name():
    program = """
import torch
del torch._C._dynamo.guards.TensorGuards, torch._C._parse_dispatch_key, torch._C._data_address
from course_lib.topk import topk
x = torch.tensor([1.0, 3.0, 3.0], requires_grad=True)
for _ in range(2):
    topk(x, 1).values.sum().backward()
print(x.grad.tolist(), topk(x.detach(), 2).indices.tolist())
"""
    run = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True)
    assert run.stdout == "[0.0, 2.0, 0.0] [1, 2]\n", run.stderr


@pytest.mark.slow
def test_the_hooks_into_pytorch_work_with_public_names_only():
    files = [HERE / f"test_{name}.py" for name in ("torch_hooks", "override", "arguments")]
    # These show what the private names buy; the rest are slow, and no different.
    left_out = "torch_itself opcheck inductor from_data compiled_with simulated"
    chosen = " and ".join(f"not {word}" for word in left_out.split())
    command = [sys.executable, "-m", "pytest", "-q", "-p", "no:cacheprovider", "-k", chosen, *files]
    env = os.environ | {"COURSE_LIB_PUBLIC_TORCH": "1"}
    run = subprocess.run(command, env=env, capture_output=True, text=True)
    assert run.returncode == 0, run.stdout[-3000:]
