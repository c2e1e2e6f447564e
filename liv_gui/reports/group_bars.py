"""Each group's errors at one threshold, as bars with their intervals."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from liv_gui.reports.cells import ReportTable
from liv_gui.reports.chart import Axis, Band, Chart, Curve, shortened
from liv_gui.reports.styles import Stroke

MOST_BARS = 24
_RATES = (
    ("fmr", "false_matches", "impostors", "False match rate (%)"),
    ("fnmr", "false_non_matches", "genuines", "False non-match rate (%)"),
)
_BAR, _CAP = np.array([-0.3, -0.3, 0.3, 0.3]), 0.07


def group_bars(table: ReportTable, system: str, colour: str) -> list[Chart]:
    """A chart for each kind of error, from one system's rows of the table of errors by a column."""
    rows = [{key: value for cell in row for key, value in cell.values.items()} for row in table.rows]
    system_rows = [row for row in rows if row["system"] == system][:MOST_BARS]
    return [_chart(system_rows, colour, *rate) for rate in _RATES] if system_rows else []


def _chart(rows: list[dict[str, Any]], colour: str, rate: str, errors: str, trials: str, label: str) -> Chart:
    lines, areas, stroke = [], [], Stroke(colour)
    for place, row in enumerate(rows):
        if row[trials]:
            height, low, high = (100 * (row[rate + end] or 0) for end in ("", "_low", "_high"))
            outline = np.array([0, height, height, 0])
            across = place + _CAP * np.array([-1, 1, 0, 0, -1, 1])
            lines += [
                Curve(place + _BAR, outline, stroke),
                Curve(across, np.repeat([low, high], 3), stroke, thin=True),
            ]
            areas.append(Band(place + _BAR, np.zeros(4), outline, colour))
    ticks = [(float(place), _name(row, errors, trials)) for place, row in enumerate(rows)]
    top = max([0.5, *(float(line.y.max()) for line in lines)])
    x = Axis("Errors of trials, with 95% intervals", -0.5, len(rows) - 0.5, ticks)
    return Chart(x, Axis(label, 0, 1.05 * top), lines, legend=None, areas=areas)


def _name(row: Mapping[str, Any], errors: str, trials: str) -> str:
    return f"{shortened(row['value'], 16)}\n{row[errors]:,} of {row[trials]:,}"
