"""Errors that are shown to the user as they are, so each names its cause and its remedy."""


class LivError(Exception):
    """The base class of every error that the engine raises on purpose.

    The message names the cause and the remedy, and can be shown to a user as it is.

    Examples
    --------
    >>> from engine import LivError, read_image
    >>> try:
    ...     read_image("missing.jpg")
    ... except LivError as error:
    ...     print(type(error).__name__)
    InputError
    """


class InputError(LivError, ValueError):
    """A file, name, array or setting cannot be used. This is also a `ValueError`.

    Examples
    --------
    >>> from engine import Gallery, InputError
    >>> try:
    ...     with Gallery() as gallery:
    ...         gallery.remove("Ann")
    ... except InputError as error:
    ...     print(error)
    Nobody called "Ann" is enrolled. Check the name, or enrol them first.
    """


class NoFaceError(InputError):
    """A failure to acquire: no usable face was found. This is also an `InputError`.

    `Localiser.locate` does not raise it, but returns an empty list.

    Examples
    --------
    >>> from engine import InputError, NoFaceError
    >>> issubclass(NoFaceError, InputError)
    True
    """


class ModelError(LivError):
    """A model is missing, damaged, unfitted or from a newer version.

    Examples
    --------
    >>> from engine import PLDA, ModelError
    >>> try:
    ...     PLDA.load("missing.livmodel")
    ... except ModelError as error:
    ...     print(error)
    The model file missing.livmodel does not exist. Check the path.
    """


class StorageError(LivError):
    """Something could not be stored or read back. What was stored before is intact.

    Examples
    --------
    >>> from engine import Gallery, StorageError
    >>> gallery = Gallery()
    >>> gallery.close()
    >>> try:
    ...     gallery.people()
    ... except StorageError as error:
    ...     print(error)
    This gallery has been closed. Open it again.
    """


class Cancelled(LivError):
    """Raised by a progress listener to stop the work that reports to it."""


def as_file_failure(error: Exception) -> InputError:
    """Turn any error in one file of a batch into the reason for leaving that file out.

    A `LivError` that is not about input, such as `Cancelled`, concerns the whole batch and is raised again.
    """
    if isinstance(error, InputError):
        return error
    if isinstance(error, LivError):
        raise error
    return InputError(f"It could not be processed ({type(error).__name__}: {error}).")
