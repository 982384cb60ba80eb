"""Lesson 23: a matrix product on the tensor cores, from one instruction to a pipeline."""
