"""The oracle for `knn`: every score in plain torch, and a stable sort."""

import pytest
import torch


def by_sorting(queries, corpus, k, metric):
    x, y = queries.cpu().double(), corpus.cpu().double()
    scores, xx, yy = (x @ y.T).float(), x.square().sum(1, True).float(), y.square().sum(1).float()
    if metric == "l2":
        scores = (yy - 2 * scores + xx).clamp(min=0)
    if metric == "cosine":
        for squares in (yy, xx):
            scores *= 1 / squares.double().sqrt().float().clamp(min=1e-12)
    values, indices = scores.sort(dim=1, descending=metric != "l2", stable=True)
    return values[:, :k], indices[:, :k]


@pytest.fixture(scope="session")
def assert_exact():
    """For whole numbers, whose sums are the same in any order."""

    def check(answer, queries, corpus, k, metric):
        values, indices = by_sorting(queries, corpus, k, metric)
        torch.testing.assert_close(answer[1].cpu(), indices, rtol=0, atol=0)
        torch.testing.assert_close(answer[0].cpu(), values, rtol=0, atol=0, equal_nan=True)

    return check


@pytest.fixture(scope="session")
def assert_nearest():
    """For real numbers: each value is its row's fp64 score, and belongs in its place."""

    def check(answer, queries, corpus, k, metric):
        (values, indices), x, y = answer, queries.double(), corpus.double()
        if metric == "cosine":
            x, y = torch.nn.functional.normalize(x), torch.nn.functional.normalize(y)
        scores = torch.cdist(x, y).square() if metric == "l2" else x @ y.T
        slack = 2e-6 * (x.norm(dim=1, keepdim=True) + y.norm(dim=1).max()).square()
        assert ((values - scores.gather(1, indices)).abs() <= slack).all()
        assert ((values - scores.topk(k, largest=metric != "l2").values).abs() <= slack).all()
        assert (indices.sort().values.diff() > 0).all()

    return check


@pytest.fixture(scope="session")
def whole():
    """Makes a matrix of small whole numbers, which tie often."""

    def make(rows, d, dtype=torch.bfloat16, device="cpu", most=4):
        seeded = torch.Generator().manual_seed(rows * 1009 + d)
        return torch.randint(-most, most + 1, (rows, d), generator=seeded).to(device, dtype)

    return make
