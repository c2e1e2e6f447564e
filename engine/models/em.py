"""The expectation-maximisation (EM) loop that all models share. Each supplies an E-step and an M-step."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Generic, TypeVar

from engine.progress import Progress, ProgressStep, silent

Model = TypeVar("Model")
Expectations = TypeVar("Expectations")


@dataclass(frozen=True, eq=False)
class EMResult(Generic[Model]):
    model: Model
    log_likelihoods: list[float]
    """The log-likelihood of the starting model, and of each later model that had an E-step."""
    converged: bool


def run_em(
    model: Model,
    expect: Callable[[Model], tuple[float, Expectations]],
    maximise: Callable[[Model, Expectations], Model],
    iterations: int,
    stage: str = "",
    progress: Progress = silent,
    *,
    tolerance: float = 0.0,
    measure_last: bool = False,
) -> EMResult[Model]:
    """Improve `model` until an iteration gains less than `tolerance`, for at most `iterations` iterations.

    `expect` returns a model's log-likelihood and the expectations that `maximise` needs. With `measure_last`,
    one more E-step gives the final model's log-likelihood. `stage` labels the progress reports.
    """
    history: list[float] = []
    for done in range(iterations + measure_last):
        log_likelihood, expectations = expect(model)
        converged = bool(history) and abs(log_likelihood - history[-1]) < tolerance
        history.append(log_likelihood)
        progress(ProgressStep(stage, done + (not measure_last), iterations, log_likelihood))
        if converged:
            return EMResult(model, history, converged=True)
        if done < iterations:
            model = maximise(model, expectations)
    return EMResult(model, history, converged=False)
