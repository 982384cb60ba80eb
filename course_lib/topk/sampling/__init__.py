"""`sample`: from logits to a token, with temperature, top-k, top-p and min-p.

Every path works in the same whole numbers. A token's *weight* is its probability over the best
token's, in units of 2^-31, and a *mass* is a sum of weights. Integer sums do not depend on their
order, so neither the batch nor the choice of kernel can change a row's token.

Each filter keeps a prefix of the best-first order, so together they come down to one number: the
mass that is kept. The draw is the token at a uniform's share of that mass.
"""

from course_lib.topk.sampling.api import explain_sample, sample

__all__ = ["explain_sample", "sample"]
