"""Lesson 18: guards, views, a launcher cache, and what autograd and the compiler must be told."""
