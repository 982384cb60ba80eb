"""One folder a lesson, with all that serves it alone. The engine finds them by name.

`exercises.py` defines `LESSON`, `cases.py` has what its checks try, and `pictures.py` what its
notebook draws. No lesson imports another: what several use is in `shared`.
"""
