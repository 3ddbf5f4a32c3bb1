"""Everything that runs beside the instrument."""

__version__ = "0.1.0"
