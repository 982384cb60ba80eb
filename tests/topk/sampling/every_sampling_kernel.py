"""Runs each path of `sample`'s kernels. test_sanitizer.py watches it do so."""

import torch

from course_lib.teaching.hard_inputs import make
from course_lib.topk import explain_sample, sample

if __name__ == "__main__":
    logits = torch.cat([3 * make("normal", 4, 9001), make("mixed", 8, 9001)])
    uniforms, ks = torch.linspace(0.01, 0.99, 12), torch.tensor([0, 1, 50, 2000] * 3)
    options = {"top_p": 0.9, "min_p": 1e-4}
    assert explain_sample(logits.cuda()).backend == "cute"
    for top_k, on_card in [(0, 0), (ks, ks.cuda())]:
        tokens = sample(logits.cuda(), top_k=on_card, uniforms=uniforms.cuda(), **options)
        assert torch.equal(tokens.cpu(), sample(logits, top_k=top_k, uniforms=uniforms, **options))
    print("all exact")
