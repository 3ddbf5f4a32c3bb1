"""The parts of a broad network."""
