"""Errors that are the input's fault. Each message gives the cause and the way out."""


class RefusedError(Exception):
    """The job cannot be done with what it was given."""

    exit_status = 1


class ConfigurationError(RefusedError):
    """The call or the configuration is wrong."""

    exit_status = 2


class FormatError(RefusedError):
    """A file holds no spectrum that can be read."""


class ModelError(RefusedError):
    """A file is not a sound model."""
