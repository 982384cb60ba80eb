"""Runs each path of `sample`'s kernel. test_sanitizer.py watches it do so."""

import torch

from course_lib.teaching.hard_inputs import make
from course_lib.topk import explain_sample, sample

if __name__ == "__main__":
    uniforms, ks = torch.linspace(0.01, 0.99, 8), torch.tensor([0, 1, 50, 2000] * 2)
    options = {"top_p": 0.9, "min_p": 1e-4}
    for n in (1001, 20_001):  # for one block, and for a cluster
        rows = [3 * make("normal", 4, n), make("few_values", 1, n), make("mixed", 3, n)]
        logits = torch.cat(rows)
        assert explain_sample(logits.cuda()).backend == "cute"
        for top_k, on_card in [(0, 0), (50, 50), (ks, ks.cuda())]:
            tokens = sample(logits.cuda(), top_k=on_card, uniforms=uniforms.cuda(), **options)
            expected = sample(logits, top_k=top_k, uniforms=uniforms, **options)
            assert torch.equal(tokens.cpu(), expected)
    print("all exact")
