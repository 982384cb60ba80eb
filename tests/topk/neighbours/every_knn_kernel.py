"""A small call that reaches each of `knn`'s kernels and attempts, for compute-sanitizer."""

import torch

from course_lib.topk.neighbours import choice

if __name__ == "__main__":
    torch.manual_seed(0)
    queries, corpus = (torch.randint(-4, 5, (n, 328)).bfloat16().cuda() for n in (450, 1500))
    for q, rows, changes in (
        (450, corpus, {"lead_splits": 2, "splits": 2, "sample_splits": 1}),
        (3, corpus[:2, :72].repeat(700, 1), {"capacity": 544}),  # ties, and a CTA for a list
        (3, corpus[:, :72], {"rank": 41, "spacing": 1, "tiles": 11}),  # too timid, and so reviewed
        (3, corpus[:, :72], {"rank": 1}),  # too bold, and so alone
    ):
        x = queries[:q, : rows.shape[1]]
        plan, variant = choice.plan_of(x, rows, 10, "l2", sms=3)
        found = choice.fast_search()(x, rows, 10, plan._replace(**changes), variant)[1]
        distances = torch.cdist(x.cpu().double(), rows.cpu().double()).square().round()
        assert torch.equal(found.cpu(), distances.argsort(stable=True)[:, :10])
    print("all exact")
