"""The model file, and what scores a spectrum with it."""
