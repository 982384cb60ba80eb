"""Lesson 20: timing, the roofline, PTX and SASS, spills, occupancy, and NVIDIA's tools."""
