"""Lesson 07: accessors with no memory, predication, copy and gemm."""
