"""A table as plain text, CSV, LaTeX or HTML. Names are escaped, so that no format interprets them."""

import html
import re
from collections.abc import Mapping, Sequence
from pathlib import Path

from engine.errors import InputError
from engine.evaluation.results.saved_runs import file_name
from engine.files.atomic import replacing_folder, write_bytes
from engine.files.tables import csv_text
from liv_gui.reports.cells import ReportTable
from liv_gui.reports.chart import footnote

_LATEX = {
    **{special: f"\\{special}" for special in "&%$#_{}"},
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    "[": "{[}",  # after the \\ that ends a row, [ and * would be read as its options
    "*": "{*}",
    "–": "--",
    "×": r"$\times$",
    "±": r"$\pm$",
    "−": "$-$",
    "`": "{`}",  # after ! or ?, a backtick would form the ligature ¡ or ¿
}


def as_text(table: ReportTable) -> str:
    lines = [
        [cell.heading for cell in table.rows[0]],
        *([_one_line(c.text) for c in row] for row in table.rows),
    ]
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    pads = [str.ljust if cell.is_name else str.rjust for cell in table.rows[0]]
    body = (
        "  ".join(pad(text, width) for pad, text, width in zip(pads, line, widths, strict=True))
        for line in lines
    )
    return "\n".join([table.title, *body])


def as_csv(table: ReportTable) -> str:
    """The table as CSV. Warnings go in a last column, so that every row still parses."""
    warnings = {"warnings": " ".join(table.warnings)} if table.warnings else {}
    records = [record | warnings for record in table.records()]
    return csv_text(list(records[0]), records)


def as_latex(table: ReportTable, notes: Sequence[str] = ()) -> str:
    """A `tabular` that needs no package, with its warnings below it, and the title and notes as comments."""

    def line(texts: Sequence[str]) -> str:
        return " & ".join(map(_latex_text, texts)) + r" \\"

    alignment = "".join("l" if cell.is_name else "r" for cell in table.rows[0])
    lines = [
        f"\\begin{{tabular}}{{{alignment}}}",
        r"\hline",
        line([cell.heading for cell in table.rows[0]]),
        r"\hline",
        *(line([c.text if c.is_name else re.sub("^-", "−", c.text) for c in row]) for row in table.rows),
        r"\hline",
        r"\end{tabular}%",
    ]
    if table.warnings:  # in a box as wide as the table
        foot = rf"\par\smallskip\scriptsize\raggedright {_latex_text(footnote(table.warnings))}"
        lines = [r"\setbox2\hbox{%", *lines, r"}\parbox{\wd2}{\mbox{\copy2}" + foot + "}%"]
    comments = (f"% {_one_line(text).replace('^^', '^ ^')}" for text in (table.title, *notes))
    return "\n".join([*comments, r"\begingroup\setlength{\tabcolsep}{4pt}%", *lines, r"\endgroup", ""])


def as_html(table: ReportTable) -> str:
    def tag(name: str, text: str, is_name: bool, tip: str = "") -> str:
        attributes = (' class="name"' if is_name else "") + (f' title="{html.escape(tip)}"' if tip else "")
        return f"<{name}{attributes}>{html.escape(text)}</{name}>"

    head = "".join(tag("th", cell.heading, cell.is_name, cell.explanation) for cell in table.rows[0])
    body = ("".join(tag("td", cell.text, cell.is_name) for cell in row) for row in table.rows)
    return "<table>\n" + "\n".join(f"<tr>{cells}</tr>" for cells in (head, *body)) + "\n</table>"


def save_tables(path: Path, tables: Mapping[str, ReportTable], notes: Sequence[str] = ()) -> list[Path]:
    """Write the tables, and return the paths written.

    LaTeX takes all tables in one file. In CSV, `path` takes the first, with the overall measures beside the
    rates, and every further table gets a file beside it.
    """
    if path.suffix.lower() == ".tex":
        texts = {path: "\n\\bigskip\n".join(as_latex(table, notes) for table in tables.values())}
    elif path.suffix.lower() == ".csv":
        first, *others = (name for name in tables if name != "overall")
        texts = {path: as_csv(tables[first].beside(tables["overall"]) if first == "rates" else tables[first])}
        for name in others:
            texts[path.with_stem(f"{path.stem}-{file_name(name)}")] = as_csv(tables[name])
    else:
        raise InputError(f"{path.name} has no known table format. End the name in .csv or .tex.")
    with replacing_folder(path.parent, further_tables(path)) as folder:
        for target, text in texts.items():
            write_bytes(folder / target.name, text.encode(errors="replace"))
    return list(texts)


def further_tables(path: Path) -> list[Path]:
    """The files that `save_tables` may have written beside an existing CSV file."""
    if path.suffix.lower() != ".csv" or not path.exists():
        return []
    start = f"{path.stem}-fairness-"
    columns = [each.stem.removeprefix(start) for each in path.parent.iterdir() if each.stem.startswith(start)]
    by_column = [f"{kind}-{column}" for column in columns for kind in ("by", "fairness")]
    names = ["attacks", "bootstrap", "compact", "detection", "differences", "discard", "sweep", *by_column]
    return [path.with_stem(f"{path.stem}-{name}") for name in names]


def _one_line(text: str) -> str:
    return re.sub(r"[\x00-\x1f\x7f]", " ", text)


def _latex_text(text: str) -> str:
    unjoined = re.split(r"(?<=-)(?=-)", _one_line(text))  # two hyphens would become a dash
    return "{}".join("".join(_LATEX.get(character, character) for character in part) for part in unjoined)
