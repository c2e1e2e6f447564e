"""Log and probit axes of error rates. A rate of zero is drawn at a floor below every measured rate."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from scipy.special import ndtri

from engine.evaluation.results.comparison import Comparison
from liv_gui.reports.chart import Axis

_DET_TICKS = (1, 10, 0.1, 40, 0.01, 0.001, 90, 99, 5, 20, 70, 2, 0.5, 0.2, 80, 60, 95, 0.0001, 0.05, 0.02)
_LOWEST_RATE = 2e-6  # the axis ends here, however many trials there are


def error_floors(comparison: Comparison) -> tuple[float, float]:
    """The floors of FMR and FNMR: the rates at which zero errors are drawn."""
    trials = [comparison.shown(each).trials for each in comparison.analyses]
    impostors = max(len(each.impostor) for each in trials)
    genuines = max(len(each.genuine) for each in trials)
    return rate_floor(impostors), rate_floor(genuines)


def rate_floor(trials: int) -> float:
    return min(max(0.4 / trials, _LOWEST_RATE), 0.004)


def _rate_axis(
    label: str, floor: float, ceiling: float, ticks: Sequence[float], scale: Callable[[float], Any]
) -> Axis:
    """An axis in percent, from `floor` to `ceiling`. The floor's tick reads 0."""

    def place(percent: float) -> float:
        return float(scale(percent / 100))

    low = float(scale(floor))
    zero = [(low, "0")] if floor > _LOWEST_RATE else []
    return Axis(
        label, low, float(scale(ceiling)), [*zero, *((place(t), f"{t:g}") for t in ticks)], place, low
    )


def probit_axis(label: str, floor: float, ceiling: float) -> Axis:
    return _rate_axis(label, floor, ceiling, _DET_TICKS, ndtri)


def log_axis(label: str, floor: float) -> Axis:
    return _rate_axis(label, floor, 1, [10.0**power for power in range(2, -5, -1)], np.log10)
