"""Lesson 00: one exercise of each kind, all about top-k on a Python list."""
