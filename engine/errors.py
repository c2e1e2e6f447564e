"""Errors that are shown to the user as they are, so each names its cause and its remedy."""


class LivError(Exception):
    """The root of every error that the engine raises on purpose."""


class InputError(LivError, ValueError):
    """A file, name, array or setting that cannot be used."""


class NoFaceError(InputError):
    """A failure to acquire: no usable face was found."""


class ModelError(LivError):
    """A model that is missing, damaged, unfitted or from a newer version."""


class StorageError(LivError):
    """Something could not be stored or read back. What was stored before is intact."""


class Cancelled(LivError):
    """Raised by a progress listener to stop the work that reports to it."""
