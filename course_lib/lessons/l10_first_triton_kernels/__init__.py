"""Lesson 10: a first kernel, masks, strides, tiles, reductions, and a mipmap sampler."""
