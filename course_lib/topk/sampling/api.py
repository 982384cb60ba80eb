"""`sample` and `explain_sample` as users call them, and the operator that `torch.compile` sees."""

import numbers
from typing import Any

import torch
from torch import Tensor

from course_lib.topk.arguments import as_int
from course_lib.topk.dispatch import Explanation
from course_lib.topk.shortcuts import is_bare

from . import choice
from .settings import LARGEST_VOCABULARY, Settings

Option = float | Tensor
HOTTEST = 1e30  # temperature: fp32 must hold its reciprocal


def _operator(
    logits: Tensor,
    tensors: list[Tensor | None],
    temperature: float,
    top_k: int,
    top_p: float,
    min_p: float,
    max_top_k: int | None,
) -> tuple[Tensor, Tensor | None]:
    """`tensors` has a place for each of the `Settings`. Where it has None, the number holds."""
    options = zip(tensors, (temperature, top_k, top_p, min_p, None), strict=True)
    settings: list[Any] = [number if own is None else own.contiguous() for own, number in options]
    return choice.run(logits, Settings(*settings), max_top_k, with_logprobs=True)


def _empty_results(logits: Tensor, *options: Any) -> tuple[Tensor, Tensor]:
    rows = logits.shape[0]
    return logits.new_empty(rows, dtype=torch.int64), logits.new_empty(rows, dtype=torch.float32)


_library = torch.library.Library("course_lib", "FRAGMENT")
_library.define(
    "sample(Tensor logits, Tensor?[] tensors, float temperature, SymInt top_k, float top_p,"
    " float min_p, SymInt? max_top_k) -> (Tensor, Tensor)",
    tags=(torch.Tag.pt2_compliant_tag,),
)
_library.impl("sample", _operator, "CompositeExplicitAutograd")
sample_op = torch.ops.course_lib.sample.default
torch.library.register_fake(sample_op, _empty_results, lib=_library)


def check_logits(logits: Any) -> None:
    if not isinstance(logits, Tensor):
        raise TypeError(f"sample(): argument 'logits' must be Tensor, not {type(logits).__name__}")
    if logits.layout != torch.strided or logits.is_nested:
        raise NotImplementedError("sample takes dense tensors only, not sparse or nested ones")
    if logits.dtype not in choice.FORMATS:
        raise TypeError(f"logits must be float16, bfloat16 or float32, not {logits.dtype}")
    if logits.ndim != 2:
        raise ValueError(f"logits must have shape (rows, vocabulary), not {tuple(logits.shape)}")
    if not 0 < logits.shape[1] <= LARGEST_VOCABULARY:
        raise ValueError(f"the vocabulary must have 1 to 2^24 tokens, not {logits.shape[1]}")


def for_each_row(name: str, option: Tensor, logits: Tensor) -> Tensor:
    """A tensor option, as the kernels read it."""
    if option.shape != (logits.shape[0],):
        raise ValueError(
            f"{name} must have one entry for each of {logits.shape[0]} rows, "
            f"not shape {tuple(option.shape)}"
        )
    if option.device != logits.device:
        raise ValueError(f"{name} is on {option.device}, but the logits are on {logits.device}")
    if name == "top_k":
        if option.dtype not in (torch.int32, torch.int64):
            raise TypeError(f"top_k must be int32 or int64, not {option.dtype}")
    elif option.dtype != torch.float32:
        if not option.is_floating_point():
            raise TypeError(f"{name} must have a floating-point dtype, not {option.dtype}")
        option = option.float()
    return (option.detach() if option.requires_grad else option).contiguous()


def real_option(name: str, option: Any, most: float, logits: Tensor) -> Option:
    if isinstance(option, Tensor):
        return for_each_row(name, option, logits)
    if isinstance(option, bool) or not isinstance(option, (float, int, numbers.Real)):
        raise TypeError(f"{name} must be a number or a Tensor, not {type(option).__name__}")
    if not 0 <= float(option) <= most:
        raise ValueError(f"{name} must be from 0 to {most:g}, not {option}")
    return float(option)


def settings_of(
    logits: Tensor, temperature: Any, top_k: Any, top_p: Any, min_p: Any, uniforms: Any
) -> Settings:
    """Refuse an argument that is wrong. `uniforms` may be None."""
    check_logits(logits)
    if isinstance(top_k, Tensor):
        top_k = for_each_row("top_k", top_k, logits)
    elif (top_k := min(as_int("top_k", top_k, "sample"), LARGEST_VOCABULARY)) < 0:
        raise ValueError(f"top_k must be positive, or 0 to keep every token, not {top_k}")
    if uniforms is not None:
        if not isinstance(uniforms, Tensor):
            raise TypeError(f"uniforms must be a Tensor, not {type(uniforms).__name__}")
        uniforms = for_each_row("uniforms", uniforms, logits)
    return Settings(
        real_option("temperature", temperature, HOTTEST, logits),
        top_k,
        real_option("top_p", top_p, 1, logits),
        real_option("min_p", min_p, 1, logits),
        uniforms,
    )


def check_hint(max_top_k: Any) -> int | None:
    if max_top_k is not None and (max_top_k := as_int("max_top_k", max_top_k, "sample")) < 1:
        raise ValueError(f"max_top_k must be positive or None, not {max_top_k}")
    return max_top_k  # type: ignore[no-any-return]


def sample(
    logits: Tensor,
    *,
    temperature: Option = 1.0,
    top_k: int | Tensor = 0,
    top_p: Option = 1.0,
    min_p: Option = 0.0,
    max_top_k: int | None = None,
    uniforms: Tensor | None = None,
    generator: torch.Generator | None = None,
    return_logprobs: bool = False,
) -> Any:
    """One int64 token for each row of `logits` (rows, vocabulary), or -1 if none can be drawn.

    The logits are divided by `temperature`, where 0 means greedy. Of the `top_k` best (0 for all),
    the shortest best-first prefix that holds `top_p` of their mass is kept, less any token under
    `min_p` times as likely as the best. Each of these is a number, or a tensor with one a row.

    The draw is by inverse CDF, best first, from `uniforms` or else from `generator`. `max_top_k`
    is a hint that makes a tensor `top_k` faster. With `return_logprobs`, the result is the tokens
    and their log-probabilities among the tokens that were kept.

    >>> logits = torch.tensor([0.1, 0.5, 0.3, 0.1]).log().expand(4, 4)
    >>> sample(logits, top_p=0.75, uniforms=torch.tensor([0.0, 0.6, 0.65, 0.99]))
    tensor([1, 1, 2, 2])
    """
    settings = settings_of(logits, temperature, top_k, top_p, min_p, uniforms)
    max_top_k = check_hint(max_top_k)
    if not isinstance(return_logprobs, bool):
        raise TypeError(f"return_logprobs must be bool, not {type(return_logprobs).__name__}")
    if uniforms is not None and generator is not None:
        raise ValueError("pass uniforms or a generator, not both")
    logits = logits.detach() if logits.requires_grad else logits

    tensors = [option if isinstance(option, Tensor) else None for option in settings]
    if is_bare(logits) and all(
        one is None or (type(one) is Tensor and not one.is_neg()) for one in tensors
    ):
        tokens, logprobs = choice.run(logits, settings, max_top_k, return_logprobs, generator)
    else:
        tensors[-1] = choice.with_uniforms(logits, settings, generator).uniforms
        plain = [0 if isinstance(option, Tensor) else option for option in settings[:4]]
        tokens, logprobs = sample_op(logits, tensors, *plain, max_top_k)
    return (tokens, logprobs) if return_logprobs else tokens


def explain_sample(
    logits: Tensor,
    *,
    temperature: Option = 1.0,
    top_k: int | Tensor = 0,
    max_top_k: int | None = None,
) -> Explanation:
    """Which path a call to `sample` would take. Its other arguments have no say in that.

    >>> print(explain_sample(torch.zeros(4, 50257), top_k=50))
    reference: stable sort (of every row)
      not cute: the tensor is on cpu, not on a GPU
    """
    settings = settings_of(logits, temperature, top_k, 1.0, 0.0, None)
    return choice.describe(logits, settings, check_hint(max_top_k))
