"""Offline training, and export to a model file."""
