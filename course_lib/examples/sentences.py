"""Real embeddings to search: sentences from this course's lessons, in their order.

The model is all-MiniLM-L6-v2, by the Sentence Transformers project, under the Apache 2.0 licence.
data/README.md describes the shipped file. With the `transformers` extra,
`python -m course_lib.examples.sentences NOTEBOOK...` makes it again.
"""

import json
import re
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

MODEL = "sentence-transformers/all-MiniLM-L6-v2"
FILE = Path(__file__).parent / "data" / "sentences.npz"
QUESTIONS = (
    "Can two threads write to the same place?",
    "How do lanes exchange values?",
    "What is a bank conflict?",
    "What happens to not-a-number?",
)
COUNT, WIDTH, STEP = 1000, 128, 0.02  # sentences; numbers kept for each; the unit of rounding


class Sample(NamedTuple):
    """The shipped data. The vectors are small whole numbers, in bfloat16."""

    texts: list[str]
    corpus: Tensor  # a row for each text
    queries: Tensor  # a row for each of `QUESTIONS`


def load() -> Sample:
    """The sentences and their vectors.

    >>> load().corpus.shape, load().queries.shape
    (torch.Size([1000, 128]), torch.Size([4, 128]))
    """
    with np.load(FILE) as file:
        vectors = torch.from_numpy(file["vectors"]).bfloat16()
        texts = file["texts"].tobytes().decode().split("\n")
    return Sample(texts, vectors[: len(texts)].clone(), vectors[len(texts) :].clone())


@torch.no_grad()
def embed(texts: Sequence[str], device: str = "cpu") -> Tensor:
    """The model's unit vector of 384 numbers for each text: the mean over its tokens."""
    from transformers import AutoModel, AutoTokenizer

    tokenizer, model = AutoTokenizer.from_pretrained(MODEL), AutoModel.from_pretrained(MODEL)
    model, sums = model.to(device), []
    for first in range(0, len(texts), 1024):
        some = list(texts[first : first + 1024])
        encoded = tokenizer(some, padding=True, truncation=True, max_length=64, return_tensors="np")
        batch = {name: torch.from_numpy(array).to(device) for name, array in encoded.items()}
        sums.append((model(**batch)[0].float() * batch["attention_mask"][..., None]).sum(1))
    return torch.nn.functional.normalize(torch.cat(sums))


def prose_of(notebook: Path) -> list[str]:
    """The plain sentences of a lesson, without its headings, tables and lists."""
    cells = json.loads(notebook.read_bytes())["cells"]
    text = "\n\n".join("".join(c["source"]) for c in cells if c["cell_type"] == "markdown")
    paragraphs = [" ".join(p.split()) for p in text.replace("*", "").split("\n\n")]
    found = [s for p in paragraphs if p[:1].isalpha() for s in re.split(r"(?<=[.?]) (?=[A-Z])", p)]
    return [s for s in found if 40 <= len(s) <= 130 and s.endswith(".") and "](" not in s]


def write(notebooks: Sequence[Path]) -> None:
    """Store an even spread of their sentences, along the directions in which they differ most."""
    every = list(dict.fromkeys(sentence for path in notebooks for sentence in prose_of(path)))
    texts = [every[i * len(every) // COUNT] for i in range(COUNT)]
    vectors = embed([*texts, *QUESTIONS])
    directions = torch.linalg.svd(vectors[:COUNT], full_matrices=False).Vh[:WIDTH]
    rounded = (torch.nn.functional.normalize(vectors @ directions.T) / STEP).round()
    letters = np.frombuffer("\n".join(texts).encode(), np.uint8)
    np.savez_compressed(FILE, vectors=rounded.to(torch.int8).numpy(), texts=letters)


if __name__ == "__main__":
    write([Path(name) for name in sys.argv[1:]])
