"""Lesson 24: TMA, mbarriers and `wgmma`, and a matrix product made of them."""
