"""The cases of the `knn` suite, and their data."""

import functools
import re
import sysconfig
from dataclasses import dataclass, replace
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path

import torch
from platformdirs import user_cache_path
from torch import Tensor

from course_lib.examples.sentences import embed

TOPICS, COPIES = 200, 64
HARD = ("sorted by topic", "in runs of copies", "repeated", "repeated 128 times", "all equal")


@dataclass(frozen=True)
class Case:
    group: str
    q: int
    n: int
    d: int
    k: int
    metric: str = "l2"
    dtype: torch.dtype = torch.bfloat16
    kind: str = "normal"

    @property
    def shape(self) -> str:
        dtype = str(self.dtype).removeprefix("torch.")
        return f"{self.q}x{self.n}x{self.d}k{self.k} {self.metric} {dtype}"

    def data(self, device: str = "cuda") -> tuple[Tensor, Tensor]:
        """The queries and the corpus."""
        if self.kind == "sentences":
            pool = embeddings(self.n, device).to(self.dtype)
            return pool[torch.randperm(self.n, device=device)[: self.q]], pool
        queries, corpus = (torch.randn(rows, self.d, device=device) for rows in (self.q, self.n))
        row = torch.arange(self.n, device=device)
        if self.kind == "sorted by topic":
            centres = 2 * torch.randn(TOPICS, self.d, device=device)
            queries += centres[torch.randint(TOPICS, (self.q,), device=device)]
            corpus += centres[row * TOPICS // self.n]
        elif self.kind != "normal":
            originals = {
                HARD[1]: row // COPIES,
                HARD[2]: row % (self.n // COPIES),
                HARD[3]: row % (self.n // 128),  # once for each of the sample's strips
                HARD[4]: row * 0,
            }
            corpus = corpus[originals[self.kind]]
        return queries.to(self.dtype), corpus.to(self.dtype)


def sentences(count: int) -> list[str]:
    """Real English, by topic and with repeats: the docstrings of Python and of two packages."""
    library = Path(sysconfig.get_path("stdlib"))
    paths = [path for path in sorted(library.rglob("*.py")) if "site-packages" not in path.parts]
    for package in map(import_module, ("torch", "transformers")):
        paths += sorted(Path(package.__path__[0]).rglob("*.py"))
    found: list[str] = []
    for path in paths:
        for docstring in path.read_text(errors="replace").split('"""')[1::2]:
            parts = (part.split() for part in re.split(r"\.\s|\n\s*\n", docstring))
            found += [" ".join(words) for words in parts if 4 <= len(words) <= 40]
        if len(found) >= count:
            return found[:count]
    raise RuntimeError(f"found only {len(found):,} sentences")


@functools.lru_cache(maxsize=1)
def embeddings(count: int, device: str) -> Tensor:
    """Kept on disk, as making them takes longer than timing all the cases does."""
    path = user_cache_path("course-lib", ensure_exists=True) / f"sentence-embeddings-{count}.pt"
    if not path.exists():
        torch.save(embed(sentences(count), device).bfloat16(), partial := path.with_suffix(".part"))
        partial.replace(path)
    vectors: Tensor = torch.load(path, map_location=device)
    return vectors


def cases() -> list[Case]:
    """The sentences are left out if `transformers` is not installed."""
    race = [
        Case("race", *shape)
        for shape in (
            (1, 1_000_000, 128, 10),
            (16, 1_000_000, 384, 100),
            (128, 1_000_000, 768, 10),
            (1024, 1_000_000, 128, 100),
            (1024, 500_000, 384, 10),
            (4096, 1_000_000, 128, 10),
            (8192, 65536, 256, 16),
            (16384, 16384, 64, 32),
            (512, 200_000, 1024, 1000),
        )
    ]
    others = [
        Case("other shapes", 4, 300_007, 1536, 20, "cosine"),
        Case("other shapes", 50, 2_000_003, 96, 5, "dot", torch.float16),
        Case("other shapes", 300, 70_001, 96, 20),
        Case("other shapes", 700, 400_009, 200, 50, "cosine"),
        Case("other shapes", 2000, 250_000, 512, 1),
        Case("other shapes", 3000, 100_000, 768, 200, "dot"),
        Case("other shapes", 50_000, 4096, 32, 4),
        Case("other shapes", 8, 20_000, 128, 10),
    ]
    real = [
        Case("sentence embeddings", q, 65_000, 384, k, "cosine", kind="sentences")
        for q, k in ((1, 10), (64, 100), (1024, 10), (8192, 32))
    ]
    slower = [
        Case("Triton path", 1, 1_000_000, 128, 10, dtype=torch.float32),
        Case("Triton path", 20, 300_007, 384, 100, "cosine", torch.float32),
        Case("Triton path", 1024, 200_000, 128, 10, "dot", torch.float32),
        Case("Triton path", 500, 100_003, 768, 10, "cosine", torch.float32),
        Case("Triton path", 3, 1_200_000, 100, 10, "cosine", torch.float16),
        Case("Triton path", 1024, 200_000, 100, 10),
        Case("plain path", 512, 100_000, 256, 1000, dtype=torch.float32),
    ]
    hard = [replace(race[i], group="hard", kind=kind) for i in (0, 3, 7, 8) for kind in HARD]
    eager = [
        Case("eager", q, n, 128, k, metric)
        for q, n, k in ((4, 2000, 10), (32, 5000, 100), (16, 20_000, 10), (64, 200_000, 10))
        for metric in ("dot", "l2")
    ]
    eager += [replace(eager[i], dtype=torch.float32) for i in (0, 1, 5, 6, 7)]
    return race + others + real * bool(find_spec("transformers")) + slower + hard + eager
