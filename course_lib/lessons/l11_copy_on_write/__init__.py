"""Lesson 11: what ends copy-on-write, and the wrappers that let a kernel read without ending it."""
