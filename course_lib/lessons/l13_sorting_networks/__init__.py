"""Lesson 13: comparators, the steps of a bitonic network, and top-k kernels made of them."""
