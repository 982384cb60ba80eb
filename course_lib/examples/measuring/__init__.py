"""Lesson 20's kernels and answers, and what NVIDIA's tools said about them on an H100."""
