"""A small call that reaches each of `knn`'s kernels and attempts, for compute-sanitizer."""

import torch

from course_lib.topk.neighbours import choice, maxima_first
from course_lib.topk.neighbours.plan import plan_for_range


def check(answer, queries, corpus):
    distances = torch.cdist(queries.cpu().double(), corpus.cpu().double()).square().round()
    assert torch.equal(answer[1].cpu(), distances.argsort(stable=True)[:, :10])


if __name__ == "__main__":
    torch.manual_seed(0)
    queries, corpus = (torch.randint(-4, 5, (n, 328)).bfloat16().cuda() for n in (450, 1500))
    for q, rows, changes in (
        (450, corpus, {"lead_splits": 2, "splits": 2, "sample_splits": 1, "threads": 32}),
        (3, corpus[:2, :72].repeat(700, 1), {"threads": 512}),  # ties
        (3, corpus[:, :72], {"spacing": 11, "rank": 4, "capacity": 160, "sample_splits": 1}),
        (3, corpus[:, :72], {"rank": 1}),  # too bold, and so alone. The last was too timid
        (3, corpus[:, :72], {"spacing": 0}),  # all the scores
    ):
        x = queries[:q, : rows.shape[1]]
        plan = plan_for_range(-(-q // 64) * 64, len(rows), 10, x.shape[1], True, 3)._replace(
            **changes
        )
        check(choice.run_kernels(x, rows, 10, "l2", plan), x, rows)
    for dtype in (torch.bfloat16, torch.float32):
        for q, group in ((1, 1), (70, maxima_first.GROUP)):
            x, rows = queries[:q, :100].to(dtype), corpus[:, :100].to(dtype)
            check(maxima_first.search(x, rows, 10, "l2", group), x, rows)
    print("all exact")
