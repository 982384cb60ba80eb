"""Judging a learner's file.

`checker` decides whether a file must be run at all. `supervisor` runs it under limits in a `worker`
process, where `trials` compares it with the finished answer, in the way that its `runner` says.
"""
