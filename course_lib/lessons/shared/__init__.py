"""Cases and pictures that several lessons use."""
