"""Lesson 12: the contract, its reference, and the integer keys that make kernels keep it."""
