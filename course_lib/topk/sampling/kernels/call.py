"""What the kernel is given: a call's tensors and options, and where its tokens go."""

from typing import NamedTuple

import cutlass.cute as cute
from cutlass import Float32, Int32, Int64

from ...cute_backend.kernels.select.team import team_number
from ...cute_backend.variants import Select
from ...cute_helpers.threads import wait_for_input
from .options import Option, Options, read_options


class Call(NamedTuple):
    mX: cute.Tensor
    options: Options
    uniforms: Option
    mTokens: cute.Tensor
    mLogprobs: cute.Tensor  # empty if they are not wanted


def read_uniform(call: Call, team: Select) -> Int32:
    """As late as possible. In a graph, the kernel that makes the uniforms may still be running."""
    wait_for_input(team.dependent)
    return read_options((call.uniforms,), team_number(team))


@cute.jit
def write_token(call: Call, column: Int32, logprob: Float32, team: Select) -> None:
    call.mTokens[team_number(team)] = Int64(column)
    if cute.size(call.mLogprobs) > 0:
        call.mLogprobs[team_number(team)] = logprob
