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


def fault_of_file(error: Exception) -> InputError:
    """Why one file of a batch is left out, foreseen or not. An error of the whole work is raised."""
    if isinstance(error, InputError):
        return error
    if isinstance(error, LivError):
        raise error
    return InputError(f"It could not be processed ({type(error).__name__}: {error}).")
