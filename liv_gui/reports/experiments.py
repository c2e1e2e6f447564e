"""The BNFace paper's tables and figures from our findings, with the paper's numbers beside them."""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from engine.evaluation.measures.significance import LEVEL, hter_confidence
from engine.evaluation.measures.verification import Rates
from engine.evaluation.results.analysis import Analysis
from engine.evaluation.results.comparison import Comparison
from engine.evaluation.results.saved_runs import SUFFIX, file_name, save_run
from engine.evaluation.running.experiments import BNFACE, SYSTEMS, WITHOUT_TOP_NODES, Crop, Findings
from engine.files.atomic import write_bytes
from liv_gui.reports import plots
from liv_gui.reports.figures import save_figure
from liv_gui.reports.styles import FigureStyle

TABLES_FILE = "experiments.md"
_RIVAL = "p2dhmm"
_NOTHING = "–"
_TESTS = ("Confidence", "Bootstrap confidence", "Share of the EPC that differs")
_CROPS = {Crop.SHAPE_MODEL: "shape model", Crop.DETECTOR: "detector's eyes", Crop.MANUAL: "manual"}

# From Heusch and Marcel, "A novel statistical generative model dedicated to face recognition".
_PAPER_PROTOCOLS = ("XM2VTS LP1", "BANCA Mc", "BANCA Ua", "BANCA Ud", "BANCA P")
# Tables 1 and 2: HTER in percent on each of _PAPER_PROTOCOLS, with automatic registration.
_PAPER_HTER = {
    "eigenfaces": (27.29, 18.85, 32.18, 30.03, 26.49),
    "fisherfaces": (28.19, 21.38, 31.67, 32.08, 29.27),
    "gmm": (12.61, 7.33, 34.76, 33.95, 28.83),
    "hmm": (13.64, 8.01, 21.67, 21.54, 16.84),
    "p2dhmm": (2.56, 2.40, 13.49, 15.29, 12.61),
    "bnface": (5.53, 3.85, 19.94, 13.56, 12.70),
}
# Section 6.2: BNFace on XM2VTS LP1 with manual landmarks.
_PAPER_MANUAL_HTER = 3.95
# Table 3, on BANCA with a 2.6 GHz Athlon: seconds of training, adaptation and a claim; client parameters.
_PAPER_COSTS = {
    "p2dhmm": (3520, 220.2, 9.8, 73_726),
    "bnface": (1499, 50.2, 2, 6345),
}


def save_findings(folder: Path, findings: Findings, figure_format: str) -> str:
    """Write the tables, the figures, and runs that the Evaluate page opens. Returns the tables."""
    for (crop, protocol), analyses in findings.analyses.items():
        path = folder / "runs" / f"{file_name(protocol)}-{crop}{SUFFIX}"
        save_run(path, [analysis.result for analysis in analyses.values()])
    text = as_markdown(findings)
    write_bytes(folder / TABLES_FILE, text.encode())
    for protocol in _protocols(findings):
        for crop, analyses in _analyses_by_crop(findings, protocol).items():
            stem = f"{file_name(protocol)}-{crop}"
            _save_figures(folder / "figures", stem, figure_format, f"{protocol}, {_CROPS[crop]}", analyses)
    return text


def earlier_findings(folder: Path) -> list[Path]:
    """The runs and figures that `save_findings` has left in a folder."""
    runs = [path for crop in Crop for path in folder.glob(f"runs/*-{crop}{SUFFIX}")]
    stems = {f"{run.stem}-{kind}" for run in runs for kind in ("det", "epc", "significance")}
    return [*runs, *(path for path in folder.glob("figures/*") if path.stem in stems)]


def _save_figures(folder: Path, stem: str, form: str, title: str, analyses: Mapping[str, Analysis]) -> None:
    """Save the DET, the EPC and the significance plot, with the paper's intervals and test over trials."""
    everyone = Comparison(tuple(analyses.values()), over_people=False)
    pair = Comparison((analyses[BNFACE], analyses[_RIVAL]), over_people=False)
    strokes, style = plots.strokes_of(everyone), FigureStyle(title)
    without_bands = replace(plots.epc(everyone, strokes)[0], bands=())
    save_figure(
        folder / f"{stem}-det.{form}", plots.det(everyone, strokes), everyone, replace(style, bands=False)
    )
    unmarked = replace(style, marks=False)
    save_figure(folder / f"{stem}-epc.{form}", [without_bands], everyone, unmarked)
    save_figure(folder / f"{stem}-significance.{form}", plots.epc(pair, strokes), pair, unmarked)


def as_markdown(findings: Findings) -> str:
    sections = (_method, _error_rates, _crops, _significance, _top_nodes, _costs)
    return "\n\n".join(part for section in sections for part in section(findings)) + "\n"


def _method(findings: Findings) -> list[str]:
    trained = findings.by_default(_protocols(findings)[0])[BNFACE].result.record["Training"]
    rows = []
    for (crop, protocol), analyses in findings.analyses.items():
        analysis = analyses[_RIVAL]
        rates = _rates(analysis)
        counts = [str(rates.genuines), str(rates.impostors), f"{100 * rates.fta:.2f}"]
        rows.append([_escaped(protocol), _CROPS[crop], analysis.group().name, *counts])
    headings = [
        "Protocol",
        "Registration",
        "Group",
        "Genuine trials",
        "Impostor trials",
        "Failures to acquire (%)",
    ]
    return [
        "## The BNFace paper's experiments",
        f"Every system learned from the training list of {_escaped(_protocols(findings)[0])} ({trained}), "
        "anew for each kind of registration. HTER is in percent, from raw scores, at the equal-error "
        "threshold of each protocol's dev group. **The databases differ from the paper's**, XM2VTS and "
        "BANCA, so compare the order of the systems and not their rates.",
        _table(headings, sorted(rows), names=3),
    ]


def _error_rates(findings: Findings) -> list[str]:
    protocols = _protocols(findings)
    ours = {protocol: findings.as_in_the_paper(protocol) for protocol in protocols}
    rows = [
        [
            _name(name),
            *(_hter(ours[each][name]) for each in protocols),
            *(f"{r:.2f}" for r in _PAPER_HTER[name]),
        ]
        for name in SYSTEMS
    ]
    rankings = [
        [
            _escaped(protocol),
            _CROPS[crop],
            _ranking({name: _rates(each).hter for name, each in analyses.items()}),
        ]
        for protocol in protocols
        for crop, analyses in _analyses_by_crop(findings, protocol).items()
    ]
    for place, protocol in enumerate(_PAPER_PROTOCOLS):
        rates = {name: _PAPER_HTER[name][place] for name in SYSTEMS}
        rankings.append([f"Paper: {protocol}", _CROPS[Crop.DETECTOR], _ranking(rates)])
    return [
        "### HTER of the six systems (Tables 1 and 2)",
        "As in the paper, the baselines are cropped from the detector's eyes, and BNFace takes the shape "
        "model's landmarks.",
        _table(["System", *map(_escaped, protocols), *(f"Paper: {each}" for each in _PAPER_PROTOCOLS)], rows),
        _table(["Protocol", "Baselines cropped by", "Ranking, best first"], rankings, names=3),
    ]


def _crops(findings: Findings) -> list[str]:
    columns = [
        (crop, each) for each in _protocols(findings) for crop in Crop if (crop, each) in findings.analyses
    ]
    rows = [[_name(name), *(_hter(findings.analyses[key].get(name)) for key in columns)] for name in SYSTEMS]
    return [
        "### Registration",
        "HTER by where the landmarks come from. The shape model is the default of all six "
        f"systems. In the paper, manual landmarks take BNFace from {_PAPER_HTER[BNFACE][0]} to "
        f"{_PAPER_MANUAL_HTER} on {_PAPER_PROTOCOLS[0]}.",
        _table(["System", *(f"{_escaped(protocol)}: {_CROPS[crop]}" for crop, protocol in columns)], rows),
    ]


def _significance(findings: Findings) -> list[str]:
    rows = [
        [_escaped(protocol), _CROPS[crop], *_difference_cells(analyses[BNFACE], analyses[_RIVAL])]
        for protocol in _protocols(findings)
        for crop, analyses in _analyses_by_crop(findings, protocol).items()
    ]
    return [
        "### BNFace against P2D-HMM (Fig. 7)",
        f"Two systems differ where the confidence is above {LEVEL}. The paper's test takes trials as "
        "independent; the bootstrap draws people. On BANCA P the paper finds a difference over a small "
        "part of the EPC only.",
        _table(
            ["Protocol", f"{_name(_RIVAL)} cropped by", _name(BNFACE), _name(_RIVAL), *_TESTS], rows, names=2
        ),
    ]


def _top_nodes(findings: Findings) -> list[str]:
    rows = []
    for protocol in _protocols(findings):
        pair = [findings.analyses[Crop.SHAPE_MODEL, protocol][name] for name in (BNFACE, WITHOUT_TOP_NODES)]
        rows.append([_escaped(protocol), *_difference_cells(*pair)])
    return [
        "### Does relating the features help?",
        "Without its top nodes, BNFace takes brows, eyes, nose and mouth as independent. The paper argues "
        "that relating them helps, and has no such experiment.",
        _table(["Protocol", _name(BNFACE), _name(WITHOUT_TOP_NODES), *_TESTS], rows),
    ]


def _costs(findings: Findings) -> list[str]:
    rows = []
    for name, cost in findings.costs.items():
        times = [f"{cost.training:.1f}", f"{1000 * cost.adaptation:.1f}", f"{1000 * cost.claim:.1f}"]
        adapted = _NOTHING if cost.client_parameters is None else f"{cost.client_parameters:,}"
        rows.append([_name(name), *times, adapted, f"{cost.parameters:,}"])
    for name, (training, adaptation, claim, adapted_count) in _PAPER_COSTS.items():
        times = [f"{training:,}", f"{1000 * adaptation:,.0f}", f"{1000 * claim:,.0f}"]
        rows.append([f"Paper: {_name(name)}", *times, f"{adapted_count:,}", _NOTHING])
    headings = [
        "System",
        "Training (s)",
        "Enrolment (ms)",
        "Claim (ms)",
        "Client parameters",
        "All parameters",
    ]
    return [
        "### Times and parameters (Table 3)",
        "Ours are processor time on one core, from pictures with their landmarks. The paper's are on "
        "BANCA, with a 2.6 GHz Athlon.",
        _table(headings, rows),
    ]


def _difference_cells(first: Analysis, second: Analysis) -> list[str]:
    one, other = Comparison.of([first, second]).bootstraps().values()
    resampled = one.confidence_of_difference(other)
    return [
        _hter(first),
        _hter(second),
        f"{hter_confidence(_rates(first), _rates(second)):.2f}",
        _NOTHING if resampled is None else f"{resampled:.2f}",
        f"{(first.epc.confidence_of_difference(second.epc) > LEVEL).mean():.0%}",
    ]


def _analyses_by_crop(findings: Findings, protocol: str) -> dict[Crop, dict[str, Analysis]]:
    """The six systems, by how the baselines are cropped."""
    return {
        Crop.DETECTOR: findings.as_in_the_paper(protocol),
        Crop.SHAPE_MODEL: findings.by_default(protocol),
    }


def _protocols(findings: Findings) -> list[str]:
    return [protocol.name for protocol in findings.study.protocols]


def _rates(analysis: Analysis) -> Rates:
    return analysis.group().rates(analysis.threshold)


def _hter(analysis: Analysis | None) -> str:
    return _NOTHING if analysis is None else f"{100 * _rates(analysis).hter:.2f}"


def _ranking(rates: Mapping[str, float]) -> str:
    levels = sorted(set(rates.values()))
    return ", ".join(" = ".join(_name(name) for name in rates if rates[name] == level) for level in levels)


def _name(system: str) -> str:
    kind, comma, variant = system.partition(",")
    return f"`{kind}`{comma}{variant}"


def _escaped(text: str) -> str:
    """Text, such as a database's name, escaped for Markdown."""
    return re.sub(r"([\\`*_\[\]<>|&~$])", r"\\\1", " ".join(text.split()))


def _table(headings: Sequence[str], rows: Iterable[Sequence[str]], names: int = 1) -> str:
    """The first `names` columns are words, and the rest numbers."""
    rule = ["---" if place < names else "---:" for place in range(len(headings))]
    return "\n".join(f"| {' | '.join(row)} |" for row in (headings, rule, *rows))
