"""One HTML file that holds an evaluation's tables, figures and record, and needs nothing else."""

import base64
from collections.abc import Iterator, Mapping
from html import escape
from pathlib import Path

from engine import __version__
from engine.errors import InputError
from engine.evaluation.results.analysis import Analysis
from engine.evaluation.results.comparison import Comparison
from engine.files.atomic import write_bytes
from engine.progress import Progress, ProgressStep, silent
from liv_gui.palette import LIGHT
from liv_gui.reports.cells import ReportTable
from liv_gui.reports.plots import KINDS, strokes_of
from liv_gui.reports.styles import Strokes
from liv_gui.reports.table_formats import as_html, save_tables

_STYLE = f"""
body {{ font: 15px/1.45 system-ui, sans-serif; color: {LIGHT.text}; max-width: 76rem; margin: 2rem auto;
  padding: 0 1rem }}
table {{ border-collapse: collapse; font-variant-numeric: tabular-nums; display: block; overflow-x: auto }}
th, td {{ padding: .3rem .6rem; text-align: right; white-space: nowrap;
  border-bottom: 1px solid {LIGHT.border} }}
.name {{ text-align: left }}
.figures {{ display: grid; grid-template-columns: repeat(auto-fill, minmax(22rem, 1fr)); gap: 1.5rem }}
figure {{ margin: 0; break-inside: avoid }}
img {{ width: 100% }}
figcaption, dt, footer {{ color: {LIGHT.muted} }}
dl {{ display: grid; grid-template-columns: max-content 1fr; gap: .2rem 1rem }}
dd {{ margin: 0; overflow-wrap: anywhere }}
"""


def save_report(
    path: Path,
    comparison: Comparison,
    strokes: Strokes,
    tables: Mapping[str, ReportTable],
    progress: Progress = silent,
) -> list[Path]:
    """Write the tables, or for .html the whole report. It shows no face, which a database may forbid."""
    if path.suffix.lower() != ".html":
        return save_tables(path, tables, comparison.notes)
    columns = [name.removeprefix("by-") for name in tables if name.startswith("by-")]
    warnings = [warning for table in tables.values() for warning in table.warnings]
    parts = [
        '<!DOCTYPE html>\n<html lang="en">\n<head>\n<meta charset="utf-8">',
        '<meta name="viewport" content="width=device-width, initial-scale=1">',
        f"<title>Evaluation</title>\n<style>{_STYLE}</style>\n</head>\n<body>\n<h1>Evaluation</h1>",
        *(f"<p>{escape(note)}</p>" for note in dict.fromkeys([*warnings, *comparison.notes])),
        *(f"<h2>{escape(table.title)}</h2>\n{as_html(table)}" for table in tables.values()),
        '<h2>Figures</h2>\n<div class="figures">',
        *_figures(comparison, strokes, columns, progress),
        "</div>\n<h2>Record</h2>",
        *map(_record, comparison.analyses),
        f"<footer>Written by LIV Studio {__version__}.</footer>\n</body>\n</html>\n",
    ]
    write_bytes(path, "\n".join(parts).encode(errors="replace"))
    return [path]


def _figures(
    comparison: Comparison, strokes: Strokes, columns: list[str], progress: Progress
) -> Iterator[str]:
    from liv_gui.reports.figures import render  # matplotlib is slow to load

    wanted = [*((key, "") for key in KINDS), *(("det", column) for column in columns)]
    for done, (key, column) in enumerate(wanted):
        progress(ProgressStep("Drawing the report", done, len(wanted)))
        kind = KINDS[key]
        try:
            shown = comparison.divided(column) if column else comparison
            charts = kind.charts(shown, strokes_of(shown, strokes))
            picture = base64.b64encode(render(charts, shown, "svg")).decode()
        except InputError:
            continue
        on = comparison.widest if column else comparison
        groups = " and ".join(sorted({on.shown(each).name for each in on.analyses}))
        title = kind.title + f" by {column}" * bool(column) + f", on {groups}" * (key not in ("epc", "sweep"))
        yield (
            f'<figure><img alt="{escape(title)}" src="data:image/svg+xml;base64,{picture}">'
            f"<figcaption><b>{escape(title)}.</b> {escape(kind.explanation)}</figcaption></figure>"
        )
    progress(ProgressStep("Drawing the report", len(wanted), len(wanted)))


def _record(analysis: Analysis) -> str:
    def definitions(entries: Mapping[str, str]) -> str:
        items = (f"<dt>{escape(term)}</dt><dd>{escape(text)}</dd>" for term, text in entries.items())
        return f"<dl>{''.join(items)}</dl>"

    result = analysis.result
    failures = f"<details><summary>Pictures without a face: {len(result.failures)}</summary>"
    listed = f"{failures}{definitions(result.failures)}</details>" if result.failures else ""
    return f"<h3>{escape(result.name)}</h3>\n{definitions(result.record)}{listed}"
