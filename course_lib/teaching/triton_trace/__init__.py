"""`trace`, which shows what Triton kernels and the torch calls around them do to memory."""
