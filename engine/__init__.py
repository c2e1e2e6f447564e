"""The science of LIV Studio."""

__version__ = "0.1.0"
