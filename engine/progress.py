"""Progress reports and cancellation for long-running work."""

from collections.abc import Callable
from dataclasses import dataclass


@dataclass(frozen=True)
class ProgressStep:
    """`done` of `total` units of a stage are finished. EM adds the log-likelihood that it reached."""

    stage: str
    done: int
    total: int
    log_likelihood: float | None = None


Progress = Callable[[ProgressStep], None]
"""A listener, called on the working thread. It cancels the work by raising `Cancelled`."""


def silent(step: ProgressStep) -> None:
    """The default listener, which ignores progress."""
