"""Lesson 06: pointers, tensors, and where their storage comes from."""
