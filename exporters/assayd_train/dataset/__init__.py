"""Labelled spectra: reading, grouping and screening them."""
