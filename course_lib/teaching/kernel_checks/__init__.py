"""What the checks of Triton and CuTe exercises share. Importing it loads no torch."""
