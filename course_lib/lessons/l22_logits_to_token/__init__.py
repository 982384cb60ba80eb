"""Lesson 22: sampling as the epilogue of a top-k, and rows of different lengths."""
