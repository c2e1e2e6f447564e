"""Each kind of plot, from a comparison to its charts."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from engine.arrays import Floats
from engine.errors import InputError
from engine.evaluation.measures import curves
from engine.evaluation.measures.costs import bayes_error
from engine.evaluation.measures.significance import LEVEL
from engine.evaluation.measures.verification import Rates, Trials
from engine.evaluation.results.analysis import Analysis
from engine.evaluation.results.comparison import MOST_CURVES, Comparison
from liv_gui.reports.attacks import NO_ATTACKS
from liv_gui.reports.cells import rate_text
from liv_gui.reports.chart import Axis, Band, Chart, Curve, Marks, Point, Rule, shortened
from liv_gui.reports.rate_axes import error_floors, log_axis, probit_axis, rate_floor
from liv_gui.reports.styles import Stroke, Strokes, strokes_for, strokes_of_parts

_PRIOR_LOG_ODDS = 7.0  # the Bayes plot reaches at least this far to each side
_MOST_DISCARDED = 50  # percent, at the end of the axis
_FULL_TABLE = (
    "every probe to have a name of its own and to be compared with everyone enrolled. "
    "These scores do not show that"
)
_FMR_LABEL, _FNMR_LABEL = "False match rate (%)", "False non-match rate (%)"


def strokes_of(comparison: Comparison, systems: Strokes | None = None) -> Strokes:
    """A stroke for each curve, keeping those in `systems`. The parts of a system share its colour."""
    names = [system for system, _ in comparison.parts.values()] or [each.name for each in comparison.analyses]
    strokes = strokes_for(list(dict.fromkeys(names)), systems)
    return strokes_of_parts(comparison.parts, strokes) if comparison.parts else strokes


def _error_bands(
    comparison: Comparison, strokes: Strokes, place: Callable[[Floats, Floats], tuple[Floats, Floats]]
) -> list[Band]:
    """A band for each system, between the curves through the lower and the upper ends of its intervals."""
    bands = []
    for each in comparison.analyses:
        ends, edges = comparison.bands(each), []
        for fmr, fnmr in (ends.low, ends.high):  # in order of falling threshold, made monotonic
            edges.append(place(np.maximum.accumulate(fmr[::-1]), np.minimum.accumulate(fnmr[::-1])))
        across = np.union1d(edges[0][0], edges[1][0])
        low, high = np.sort([np.interp(across, *edge) for edge in edges], axis=0)
        bands.append(Band(across, low, high, strokes[each.name].colour))
    return bands


def det(comparison: Comparison, strokes: Strokes) -> list[Chart]:
    floors = error_floors(comparison)
    worst = max(comparison.shown(each).eer for each in comparison.analyses)
    ceiling = 0.6 if worst < 0.15 else 0.95 if worst < 0.7 else 0.995
    x, y = (probit_axis(*pair, ceiling) for pair in zip((_FMR_LABEL, _FNMR_LABEL), floors, strict=True))
    diagonal = np.array([-10.0, 10])
    lines = [Curve(diagonal, diagonal)]
    for each in comparison.analyses:
        errors = comparison.shown(each).errors
        across, up = curves.probit(errors.fmr, floors[0]), curves.probit(errors.fnmr, floors[1])
        lines.append(Curve(across, up, strokes[each.name], _label(comparison, each)))

    def place(fmr: float, fnmr: float) -> tuple[float, float]:
        return float(curves.probit(fmr, floors[0])), float(curves.probit(fnmr, floors[1]))

    def drag(now: Comparison, across: float, up: float) -> Comparison:
        shown = now.shown(now.focused)
        return now.moved(shown.trials.threshold_below(shown.errors.nearest(across, up, floors)))

    bands = _error_bands(
        comparison, strokes, lambda fmr, fnmr: (curves.probit(fmr, floors[0]), curves.probit(fnmr, floors[1]))
    )
    return [Chart(x, y, lines, bands, marks=_operating_points(strokes, place), drag=drag, square=True)]


def roc(comparison: Comparison, strokes: Strokes) -> list[Chart]:
    floor = error_floors(comparison)[0]
    lines = []
    for each in comparison.analyses:
        errors = comparison.shown(each).errors
        across = np.log10(np.maximum(errors.fmr, floor))
        lines.append(Curve(across, 100 * (1 - errors.fnmr), strokes[each.name], _label(comparison, each)))
    marks = _operating_points(strokes, lambda fmr, fnmr: (float(np.log10(max(fmr, floor))), 100 * (1 - fnmr)))
    x, y = log_axis(_FMR_LABEL, floor), Axis("True match rate (%)", 0, 100)
    bands = _error_bands(
        comparison, strokes, lambda fmr, fnmr: (np.log10(np.maximum(fmr, floor)), 100 * (1 - fnmr))
    )
    return [Chart(x, y, lines, bands, legend="lower right", marks=marks, square=True)]


def cmc(comparison: Comparison, strokes: Strokes) -> list[Chart]:
    lines = []
    for each in comparison.analyses:
        if (curve := comparison.shown(each).cmc) is not None:
            ranks = np.arange(1.0, len(curve.rates) + 1)
            label = _label(comparison, each)
            lines.append(
                Curve(np.log10(ranks), 100 * curve.rates, strokes[each.name], label, False, len(ranks) <= 20)
            )
    if not lines:
        raise InputError(f"A CMC needs {_FULL_TABLE}. Evaluate a protocol without a list of pairs.")
    last = max(max(len(line.x) for line in lines), 2)
    ranked = [
        (float(np.log10(n * 10**power)), str(n * 10**power)) for n in (1, 2, 5, 3) for power in range(7)
    ]
    x = Axis("Rank", 0, float(np.log10(last)), ranked, lambda rank: float(np.log10(rank)))
    lowest = min(5 * (min(line.y[0] for line in lines) // 5), 95)
    y = Axis("Identification rate (%)", lowest, 100)
    lacking = [each.name for each in comparison.analyses if comparison.shown(each).cmc is None]
    return [Chart(x, y, lines, title=_not_measured_title(lacking), legend="lower right")]


def open_set(comparison: Comparison, strokes: Strokes) -> list[Chart]:
    measured = {each: sets for each in comparison.analyses if (sets := comparison.shown(each).open_set)}
    if not measured:
        raise InputError(
            f"Open-set identification needs probes of people who are not enrolled, and {_FULL_TABLE}. "
            "Evaluate a protocol that leaves some people out of for_enrolling.csv."
        )
    floor = rate_floor(max(len(sets.strangers) for sets in measured.values()))

    def placed(alarms: Floats, detected: Floats) -> tuple[Floats, Floats]:
        return np.log10(np.maximum(alarms, floor)), 100 * detected

    def marks(now: Comparison) -> Marks:
        places = {each.name: placed(*sets.rates(now.threshold(each))) for each, sets in measured.items()}
        return Marks([Point(float(x), float(y), strokes[name].colour) for name, (x, y) in places.items()])

    lines = [
        Curve(*placed(*sets.curve()), strokes[each.name], _label(comparison, each))
        for each, sets in measured.items()
    ]
    x, y = log_axis("Strangers who raise an alarm, FPIR (%)", floor), Axis("DIR at rank 1 (%)", 0, 100)
    lacking = [each.name for each in comparison.analyses if each not in measured]
    return [Chart(x, y, lines, title=_not_measured_title(lacking), legend="lower right", marks=marks)]


def histogram(comparison: Comparison, strokes: Strokes) -> list[Chart]:
    """Systems whose scores differ in scale get a chart each."""
    if comparison.one_scale:
        return [_histogram(comparison, strokes, comparison.analyses)]
    return [_histogram(comparison, strokes, [each]) for each in comparison.analyses]


def _histogram(comparison: Comparison, strokes: Strokes, shown: Sequence[Analysis]) -> Chart:
    alone = shown[0].name if len(shown) < len(comparison.analyses) else ""
    lines, areas = [], []
    for each in shown:
        for genuine, bins in enumerate(comparison.shown(each).histograms):
            x, y = np.repeat(bins.edges, 2), np.pad(np.repeat(bins.density, 2), 1)
            label = _label(comparison, each) if genuine else ""
            stroke = strokes[each.name] if len(shown) > 1 else Stroke(strokes[each.name].colour)
            lines.append(Curve(x, y, stroke, label, thin=not genuine))
            areas += [Band(x, np.zeros_like(y), y, strokes[each.name].colour)] if genuine else []
        if (attacks := comparison.shown(each).attacks) and attacks.histogram:
            bins, dotted = attacks.histogram, Stroke(strokes[each.name].colour, "dotted")
            lines.append(Curve(np.repeat(bins.edges, 2), np.pad(np.repeat(bins.density, 2), 1), dotted))
    key = "shaded: genuine" + "; dotted: attacks" * (len(lines) > 2 * len(shown))
    unit = "Log ratio" if all(each.result.calibrated for each in shown) else "Score"
    low, high = float(min(line.x[0] for line in lines)), float(max(line.x[-1] for line in lines))

    def marks(now: Comparison) -> Marks:
        at = {each.name: now.threshold(each) for each in shown}
        handle = min(max(at[alone or now.focused.name], low), high)
        if len(set(at.values())) == 1:
            return Marks(rules=[_threshold_rule(at[shown[0].name])], handle=handle)
        lines = {
            value: strokes[name] for name, value in reversed(at.items())
        }  # a system's parts share one threshold
        return Marks(rules=[_threshold_rule(*line) for line in reversed(lines.items())], handle=handle)

    return Chart(
        Axis(f"{unit} ({key})", low, high),
        Axis("Density", 0, (1.1 + 0.1 * min(len(shown), 6)) * float(max(line.y.max() for line in lines))),
        lines,
        title=shortened(_label(comparison, shown[0])) if alone else "",
        legend=None if alone else _far_corner(comparison.threshold(shown[0]), low, high),
        height=1 if alone else 2,
        marks=marks,
        drag=lambda now, across, up: replace(now, focus=alone or now.focus).moved(across),
        areas=areas,
        system=alone,
    )


def _threshold_rule(threshold: float, stroke: Stroke | None = None) -> Rule:
    return Rule(threshold, "threshold " + f"{threshold:.4g}".replace("-", "−", threshold < 0), stroke)


def _far_corner(rule: float, low: float, high: float) -> str:
    """The upper corner for the legend: on the rule's side, since the rule's label faces the middle."""
    return "upper right" if rule > (low + high) / 2 else "upper left"


def reliability(comparison: Comparison, strokes: Strokes) -> list[Chart]:
    lines = [Curve(np.array([0.0, 100]), np.array([0.0, 100]))]
    for each in comparison.analyses:
        bins = comparison.shown(each).reliability
        label = _label(comparison, each)
        lines.append(
            Curve(100 * bins.stated, 100 * bins.observed, strokes[each.name], label, dotted_points=True)
        )
    x, y = Axis("Stated probability, at even odds (%)", 0, 100), Axis("Truly genuine (%)", 0, 100)
    return [Chart(x, y, lines, title=_not_ratios_title(comparison), legend="upper left")]


def bayes(comparison: Comparison, strokes: Strokes) -> list[Chart]:
    asked = comparison.costs.log_odds
    reach = max(_PRIOR_LOG_ODDS, float(np.ceil(abs(asked) + 1)))
    odds = np.union1d(np.linspace(-3 * reach, 3 * reach, 841), [asked])  # a user's range may be wider
    lines = [Curve(odds[[0, -1]], np.ones(2))]
    for each in comparison.analyses:
        errors = bayes_error(comparison.shown(each).trials, odds)
        lines.append(Curve(odds, errors.minimum, strokes[each.name], thin=True))
        lines.append(
            Curve(odds, np.minimum(errors.actual, 1e3), strokes[each.name], _label(comparison, each))
        )
    x, y = Axis("Prior log odds", -reach, reach), Axis("Norm. DCF (thin: minimum)", 0, 1.3)
    rule = Rule(asked, str(comparison.costs))
    title = _not_ratios_title(comparison)
    return [Chart(x, y, lines, title=title, legend="lower right", marks=lambda now: Marks(rules=[rule]))]


def epc(comparison: Comparison, strokes: Strokes) -> list[Chart]:
    """The EPC. With several systems, a second chart gives the confidence that the chosen two differ."""
    weighted = comparison.weighted
    with_eval = ["eval" in each.groups for each in comparison.analyses]
    lines, bands = [], []
    for each, has_eval in zip(comparison.analyses, with_eval, strict=True):
        label = each.name if has_eval or not any(with_eval) else f"{each.name} (dev)"
        lines.append(Curve(each.epc.betas, 100 * each.epc.error(weighted), strokes[each.name], label))
        low, high = comparison.epc_band(each)
        bands.append(Band(each.epc.betas, 100 * low, 100 * high, strokes[each.name].colour))
    x = Axis("Weight of false matches, β", 0, 1)
    measure = (
        f"{'Weighted error' if weighted else 'HTER'} on {'eval' if any(with_eval) else 'dev itself'} (%)"
    )
    # The error leaps near β = 0 and β = 1, so those ends must not set the scale.
    highest, within = (max(band.high[part].max() for band in bands) for part in (slice(None), slice(10, -10)))
    top = max(min(highest, 2 * within), 0.5)

    def marks(now: Comparison) -> Marks:
        points = []
        for each, line in zip(now.analyses, lines, strict=True):
            place, rates = each.epc.place_of(_beta(now, each)), each.group("eval").rates(now.threshold(each))
            elsewhere = (rates.fmr, rates.fnmr) != (each.epc.fmr[place], each.epc.fnmr[place])
            points.append(Point(line.x[place], line.y[place], strokes[each.name].colour, elsewhere))
        return Marks(points, handle=_beta(now, now.focused))

    y = Axis(measure, 0, 1.15 * float(top))
    upper = Chart(
        x,
        y,
        lines,
        bands,
        legend="upper centre",
        marks=marks,
        drag=lambda now, across, up: now.at_beta(across),
    )
    rival = comparison.opponent
    return [upper] if rival is None else [upper, _difference(comparison, rival, upper, strokes)]


def _difference(comparison: Comparison, rival: Analysis, above: Chart, strokes: Strokes) -> Chart:
    focused = comparison.focused
    confidence = comparison.epc_confidence(focused, rival)
    lines = [
        Curve(np.array([0.0, 1]), np.full(2, LEVEL)),
        Curve(focused.epc.betas, confidence, strokes[focused.name]),
    ]
    return Chart(
        above.x,
        Axis("Confidence", 0, 1, [(LEVEL, f"{LEVEL}"), (0, "0"), (0.5, "0.5")]),
        lines,
        title=f"Do {shortened(focused.name)} and {shortened(rival.name)} differ?",
        legend=None,
        height=1,
        marks=lambda now: Marks(handle=_beta(now, now.focused)),
        drag=above.drag,
    )


def sweep(comparison: Comparison, strokes: Strokes) -> list[Chart]:
    lines, bands = [], []
    for each in comparison.analyses:
        if points := each.result.sweep:
            x = np.array([100 * point.perturbation for point in points])
            y = np.array([100 * point.rates.hter for point in points])
            low, high = 100 * np.array([comparison.sweep_intervals(point).hter for point in points]).T
            lines.append(Curve(x, y, strokes[each.name], each.name, dotted_points=True))
            bands.append(Band(x, low, high, strokes[each.name].colour))
    if not lines:
        raise InputError(
            "Error against localisation error has not been measured for these scores. "
            "Evaluate a database with the sweep switched on."
        )
    x_axis = Axis("Added error of each eye (% of their distance)", 0, max(*(line.x[-1] for line in lines), 1))
    y_axis = Axis("HTER (%)", 0, 1.1 * max(*(band.high.max() for band in bands), 0.5))
    lacking = [each.name for each in comparison.analyses if not each.result.sweep]
    return [Chart(x_axis, y_axis, lines, bands, _not_measured_title(lacking), legend="upper left")]


def discard(comparison: Comparison, strokes: Strokes) -> list[Chart]:
    measured, lines = comparison.discard_curves(), []
    shares = np.linspace(0, 0.99, 397)
    for each, curve in measured.items():
        best = np.maximum(curve.fnmr[0] - shares, 0) / (1 - shares)
        across, up = curve.steps()
        lines.append(Curve(100 * shares, 100 * best, strokes[each.name], thin=True))
        lines.append(Curve(100 * across, 100 * up, strokes[each.name], _label(comparison, each)))
    highest = max(float(line.y[line.x <= _MOST_DISCARDED].max()) for line in lines)
    x = Axis(f"Genuine pairs discarded, by {shortened(comparison.discarded_by)} (%)", 0, _MOST_DISCARDED)
    y = Axis("FNMR (%; thin: best possible)", 0, 1.15 * max(highest, 0.5))
    lacking = [each.name for each in comparison.analyses if each not in measured]
    return [Chart(x, y, lines, title=_not_measured_title(lacking))]


def iapmr(comparison: Comparison, strokes: Strokes) -> list[Chart]:
    """Attacks accepted against true claims rejected. A single system gets a curve for each attack type.

    Attack detectors and recognisers are not mixed: the focused system decides which are shown.
    """
    measured = {each: at for each in comparison.analyses if (at := comparison.shown(each).attacks)}
    measured = {each: attacks for each, attacks in measured.items() if len(attacks.pooled.scores)}
    if not measured:
        raise InputError(NO_ATTACKS)
    detectors = measured.get(comparison.focused, next(iter(measured.values()))).on_detector
    measured = {each: attacks for each, attacks in measured.items() if attacks.on_detector == detectors}
    parts = {_label(comparison, each): (each, at.pooled, strokes[each.name]) for each, at in measured.items()}
    (first, attacks), *others = measured.items()
    if not others and 1 < len(attacks.by_type) <= MOST_CURVES:
        types = {
            name: attack_scores
            for name, attack_scores in attacks.by_type.items()
            if len(attack_scores.scores)
        }
        styles = strokes_of_parts({name: (first.name, name) for name in types}, strokes)
        parts = {name: (first, attack_scores, styles[name]) for name, attack_scores in types.items()}
    lines = [Curve(np.array([0.0, 100]), np.array([100.0, 0]))]
    for label, (each, attack_scores, stroke) in parts.items():
        errors = curves.error_curve(Trials(attack_scores.scores, comparison.shown(each).trials.genuine))
        lines.append(Curve(100 * errors.fnmr, 100 * errors.fmr, stroke, label))

    def marks(now: Comparison) -> Marks:
        return Marks(
            [
                Point(
                    100 * now.rates(each).fnmr,
                    100 * attack_scores.at(now.threshold(each)).rate,
                    stroke.colour,
                )
                for each, attack_scores, stroke in parts.values()
            ]
        )

    def drag(now: Comparison, across: float, up: float) -> Comparison:
        genuine = now.shown(now.focused).trials.genuine
        return now.moved(float(genuine[min(round(across / 100 * len(genuine)), len(genuine) - 1)]))

    x = Axis("Bona fide rejected, BPCER (%)" if detectors else _FNMR_LABEL, 0, 100)
    y = Axis(f"Attacks accepted, {'APCER' if detectors else 'IAPMR'} (%)", 0, 100)
    lacking = [each.name for each in comparison.analyses if each not in measured]
    return [Chart(x, y, lines, title=_not_measured_title(lacking), marks=marks, drag=drag)]


@dataclass(frozen=True)
class Kind:
    title: str
    explanation: str
    charts: Callable[[Comparison, Strokes], list[Chart]]
    """Raises `InputError` where the scores cannot give this plot."""
    divisible: bool = False
    """Whether it can be drawn for each value of a column."""


KINDS = {
    "det": Kind(
        "DET",
        "One kind of error against the other, over every threshold, with 95% bands. Nearer the lower left "
        "corner is better.",
        det,
        divisible=True,
    ),
    "epc": Kind(
        "EPC",
        "The error to expect from a threshold chosen on dev, with 95% bands. Systems differ where the "
        "confidence is above 0.95. A ring marks the nearest place to a threshold that no β gives.",
        epc,
    ),
    "roc": Kind(
        "ROC",
        "The share of true claims accepted at each false match rate. Higher is better.",
        roc,
        divisible=True,
    ),
    "cmc": Kind(
        "CMC", "How often the right person is among the best one, two, ... of everyone enrolled.", cmc
    ),
    "dir": Kind(
        "Open set",
        "How often an enrolled person comes first and passes the threshold, against how often a stranger "
        "passes it as anybody.",
        open_set,
    ),
    "hist": Kind(
        "Scores",
        "How the scores of impostors (thin) and of true claims (shaded) lie. "
        "Systems share a plot only if they can share a threshold.",
        histogram,
        divisible=True,
    ),
    "reliability": Kind(
        "Reliability",
        "Takes scores as log-likelihood ratios. Honest probabilities lie on the diagonal.",
        reliability,
        divisible=True,
    ),
    "bayes": Kind(
        "Bayes",
        "The cost of deciding by the scores as log-likelihood ratios, for every prior. Above 1 the prior "
        "alone does better. The gap to the thin line is what calibration could win.",
        bayes,
        divisible=True,
    ),
    "discard": Kind(
        "Discard",
        "The true claims rejected at the threshold, as the pairs of lowest quality are left out. "
        "A good measure of quality makes the curve fall fast.",
        discard,
    ),
    "iapmr": Kind(
        "Attacks",
        "The attacks accepted against the true claims rejected, over every threshold. Near the diagonal, "
        "the system cannot tell an attack from the person.",
        iapmr,
    ),
    "sweep": Kind("Localisation", "How the error grows when the landmarks are moved on purpose.", sweep),
}


def _label(comparison: Comparison, analysis: Analysis) -> str:
    mixed = len({comparison.shown(each).name for each in comparison.analyses}) > 1
    return (
        f"{analysis.name} ({comparison.shown(analysis).name})"
        if mixed and len(analysis.groups) > 1
        else analysis.name
    )


def _not_measured_title(names: Sequence[str]) -> str:
    """A title that names the systems missing from a chart."""
    return f"Not measured for {shortened(', '.join(names))}" if names else ""


def _not_ratios_title(comparison: Comparison) -> str:
    names = [each.name for each in comparison.analyses if not each.gives_ratios]
    return f"Not likelihood ratios: {shortened(', '.join(names))}" if names else ""


def _beta(comparison: Comparison, analysis: Analysis) -> float:
    return (
        analysis.epc.beta_of(comparison.threshold(analysis)) if comparison.beta is None else comparison.beta
    )


def _errors_at(rates: Rates) -> str:
    return f"{rate_text(rates.fmr)} false matches, {rate_text(rates.fnmr)} false non-matches"


def _operating_points(
    strokes: Strokes, place: Callable[[float, float], tuple[float, float]]
) -> Callable[[Comparison], Marks]:
    def marks(now: Comparison) -> Marks:
        rates = {each.name: now.rates(each) for each in now.analyses}
        return Marks(
            [
                Point(*place(at.fmr, at.fnmr), strokes[name].colour, note=_errors_at(at))
                for name, at in rates.items()
            ]
        )

    return marks
