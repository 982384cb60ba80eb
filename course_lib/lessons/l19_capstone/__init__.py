"""Lesson 19: a complete top-k in each language, and what it is for."""
