"""The kernel of `sample`. A team draws a row's token in one launch.

the row has                                 its team
a k, and the launch is ready for that many  selects them, and draws from those: `winners.py`
no k                                        draws from a histogram of its mass: `nucleus.py`
a larger k, a NaN or a +inf                 does the same, after a search for its k-th best
"""

import cutlass
import cutlass.cute as cute
from cuda.bindings.driver import CUstream
from cutlass import Boolean, Float32, Int32, Int64

from ...cute_backend.kernels.rows import matrix, score_type
from ...cute_backend.variants import SelectTuning
from ..settings import Variant
from . import storage
from .call import Call
from .nucleus import draw_from_row
from .options import Option, Options
from .winners import draw_from_winners


@cute.kernel
def sample_rows(
    call: Call, tuning: SelectTuning, mixed: Boolean, held: Int32, winners_at: Int32,
    config: cutlass.Constexpr[Variant],
) -> None:  # fmt: skip
    smem, drawn = storage.Shared(config, held, winners_at), Boolean(False)
    given = None  # the row's options
    if cutlass.const_expr(config.winners > 0):
        drawn, given = draw_from_winners(call, tuning, mixed, smem, config)
    if not drawn:
        draw_from_row(call, given, smem, config)


@cute.jit
def launch(
    logits: Int64, rows: Int32, row_stride: Int64, vocabulary: Int32,
    uniforms: Int64, tokens: Int64, logprobs: Int64,
    temperature: Float32, temperatures: Int64, top_p: Float32, top_ps: Int64,
    min_p: Float32, min_ps: Int64, k: Int32, ks: Int64, k_bytes: Int32,
    mixed: Int32, winners: Int32, tiles: Int32, rank: Int32, capacity: Int32, held: Int32,
    stream: CUstream, config: cutlass.Constexpr[Variant],
) -> None:  # fmt: skip
    """An option is a number, and the address of one for each row or 0. Last comes a `Plan`."""
    team, floats = config.team, [(temperature, temperatures), (top_p, top_ps), (min_p, min_ps)]
    words = [Option(number.bitcast(Int32), address, Int32(4)) for number, address in floats]
    k_high = Option(Int32(0), ks + 4 if k_bytes == 8 else Int64(0), k_bytes)
    call = Call(
        matrix(score_type(team.order), logits, (rows, vocabulary), row_stride),
        Options._make([*words, Option(k, ks, k_bytes), k_high]),
        Option(Int32(0), uniforms, Int32(4)),
        matrix(Int64, tokens, (1, rows))[0, None],
        matrix(Float32, logprobs, (1, rows * Int32(logprobs != 0)))[0, None],
    )
    tuning = SelectTuning(Int32(1), tiles, rank, capacity, slice_size=winners)
    winners_at = storage.winners_at(config, held, capacity)
    sample_rows(call, tuning, mixed != 0, held, winners_at, config).launch(
        grid=[rows * team.blocks, 1, 1],
        block=[team.threads, 1, 1],
        cluster=[team.blocks, 1, 1] if cutlass.const_expr(team.blocks > 1) else None,
        smem=storage.shared_bytes(config, held, capacity),
        min_blocks_per_mp=config.resident // team.threads,
        preferred_smem_carveout=100,  # per cent: the tiles bypass L1
        stream=stream,
    )
