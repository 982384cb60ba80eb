"""Lesson 03: coalesce, composition, complement and the inverse."""
