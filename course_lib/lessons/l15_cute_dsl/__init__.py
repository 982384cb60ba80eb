"""Lesson 15: first kernels in the CuTe DSL, from one element a thread to a whole argmax."""
