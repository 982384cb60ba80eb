"""Lesson 21: softmax in one tile and online, in both languages, with its gradient."""
