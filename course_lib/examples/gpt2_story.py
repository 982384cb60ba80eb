"""GPT-2 writing through `sample`: live, or replayed from the best logits of each step.

With the `transformers` extra, `python -m course_lib.examples.gpt2_story` makes the file again.
"""

import json
from pathlib import Path
from typing import Any, NamedTuple

import torch

from course_lib.examples import gpt2
from course_lib.topk import sample, topk

FILE = Path(__file__).parent / "data" / "gpt2_story.json"
K, TEMPERATURE, TOP_P = 32, 0.8, 0.9


class Story(NamedTuple):
    """A row for each step: its K best logits, best first, their text, and the uniform drawn."""

    prompt: str
    logits: torch.Tensor
    words: list[list[str]]
    uniforms: torch.Tensor
    text: str  # what was written after the prompt


def stored() -> Story:
    """The story that is shipped.

    >>> stored().logits.shape
    torch.Size([24, 32])
    """
    prompt, logits, words, uniforms, text = json.loads(FILE.read_bytes())
    return Story(prompt, torch.tensor(logits), words, torch.tensor(uniforms), text)


@torch.inference_mode()
def write(prompt: str, steps: int = 24, seed: int = 0) -> Story:
    """Run the model, a token at a time. Needs the `transformers` extra, and a download."""
    tokenizer, model = gpt2.load_model()
    uniforms = torch.rand(steps, generator=torch.Generator().manual_seed(seed))
    text, best = tokenizer(prompt, return_tensors="pt").input_ids, []
    for uniform in uniforms.split(1):
        logits = model(text).logits[:, -1]
        new = sample(logits, temperature=TEMPERATURE, top_k=K, top_p=TOP_P, uniforms=uniform)
        text = torch.cat([text, new[:, None]], dim=1)
        best.append(topk(logits[0], K))
    words = [[tokenizer.decode([token]) for token in indices] for _, indices in best]
    values = torch.stack([values for values, _ in best])
    return Story(prompt, values, words, uniforms, tokenizer.decode(text[0, -steps:]))


if __name__ == "__main__":
    story = write(gpt2.PROMPTS[1])
    rounded: Any = story.logits.double().round(decimals=4).tolist()
    parts = [story.prompt, rounded, story.words, story.uniforms.tolist(), story.text]
    FILE.write_text(json.dumps(parts, separators=(",", ":")) + "\n")
