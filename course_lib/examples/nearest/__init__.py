"""Lesson 25's nearest-neighbour search: a product, two epilogues, and the steps between them."""
