"""What the first lines of a score file show: its layout, its header, and where the scores are."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from engine.errors import InputError
from engine.files import tables
from engine.files.scores.choices import ColumnNames, Reading
from engine.files.scores.labels import LABEL, meaning, mostly_labels
from engine.files.scores.score_set import CLAIMED, MODEL, PRESENTED, PROBE, PROBE_KEY, QUALITY, SCORE
from engine.files.scores.sides import paired_columns
from engine.files.tables import Table, TableLayout, parse_number, without_empty_end

POSITIONAL = {4: (CLAIMED, PRESENTED, PROBE_KEY, SCORE), 5: (CLAIMED, MODEL, PRESENTED, PROBE_KEY, SCORE)}
_ALIASES = {
    "claimed_id": CLAIMED,
    "real_id": PRESENTED,
    "model": MODEL,
    "model_label": MODEL,
    "bio_ref_reference_id": MODEL,
    "probe": PROBE_KEY,
    "test_label": PROBE_KEY,
    "probe_reference_id": PROBE,
}
FILE_NAME = r"(?i)\.(jpe?g|png|bmp|tiff?|p[gp]m|webp|wav|flac|sph|m4a|mp[34]|avi|npy)$"
_MEASURE = re.compile(r"score|sim|dist|llr|cos|hamming|euclid|match")
_INDEX = re.compile(r"|index|unnamed:_\d+")


@dataclass(frozen=True)
class ScoreForm:
    table: Table
    layout: TableLayout
    rows: Sequence[Sequence[str]]
    """The first ones."""
    notes: Sequence[str] = ()

    @property
    def path(self) -> Path:
        return self.table.path

    @property
    def names(self) -> ColumnNames:
        return ColumnNames(self.path, self.layout.header, self.rows[0] if self.rows else self.layout.header)

    @property
    def standard(self) -> tuple[str, ...]:
        """The header in Bob's names."""
        return _standard(self.layout.header)

    def cells(self, place: int) -> list[str]:
        return [row[place] for row in self.rows]

    def is_index(self, place: int) -> bool:
        """Whether a column only numbers the rows, as pandas and R do."""
        unnamed = bool(self.layout.header and _INDEX.fullmatch(self.layout.header[place]))
        cells = self.cells(place)
        return unnamed and all(map(str.isdecimal, cells)) and len(set(cells)) == len(cells)

    def is_numeric(self, place: int) -> bool:
        cells = [cell for cell in self.cells(place) if cell.lower() not in tables.MISSING]
        return 2 * sum(parse_number(cell) is not None for cell in cells) > len(cells)

    def has_fractions(self, place: int) -> bool:
        values = (parse_number(cell) for cell in self.cells(place))
        return self.is_numeric(place) and any(value and value % 1 > 0 for value in values)

    def is_measure(self, place: int) -> bool:
        return self.has_fractions(place) and 2 * len(set(self.cells(place))) > len(self.rows)

    def label_candidates(self) -> list[int]:
        places = range(self.layout.width)
        return [at for at in places if mostly_labels(self.cells(at)) and not self.is_index(at)]

    def qualities(self, reading: Reading) -> set[int]:
        """The columns that are named as qualities, and the one that was asked for with its twin."""
        keys = [self.names.key(at) for at in range(self.layout.width)]
        asked = tables.column_name(reading.quality)
        pairs = (pair for stem, pair in paired_columns(keys).items() if asked in (stem, *pair))
        wanted = {asked, f"column_{asked}", *next(pairs, ())}
        return {at for at, key in enumerate(keys) if key in wanted or re.search(QUALITY, key)}

    def score_column(self, reading: Reading, *, last_by_custom: bool = False) -> int:
        """In pyeer's files the score is `last_by_custom`, whatever other numbers a row has."""
        if reading.score_column:
            return self.names.place(reading.score_column, "--score-column")
        if SCORE in self.layout.header:
            return self.layout.header.index(SCORE)
        last, header = self.layout.width - 1, self.layout.header
        if not header and self.is_numeric(last) and (last_by_custom or self._is_bobs()):
            return last
        asked = [] if reading.key else filter(None, reading.label_column.split(","))
        others = [self.names.place(name, "--label-column") for name in asked]
        others += self.qualities(reading)
        numeric = [
            at for at in range(last + 1) if self.is_numeric(at) and not self.is_index(at) and at not in others
        ]
        measures = [at for at in numeric if None in map(meaning, self.cells(at))]
        likely = [
            at
            for at in measures
            if self.has_fractions(at) or (_MEASURE.search(header[at]) if header else at == last)
        ]
        candidates = likely or measures or numeric[-1:] or [last]
        if len(candidates) > 1:
            remedy = "Choose with --score-column, and add --distances if lower means more alike"
            raise self.names.refusal(f"may have its scores in {self.names.either(candidates)}", remedy)
        return candidates[0]

    def _is_bobs(self) -> bool:
        width = self.layout.width
        return (
            width in POSITIONAL
            and not self.label_candidates()
            and any(r[0] == r[width - 3] for r in self.rows)
        )


def recognise(table: Table) -> ScoreForm:
    layout = table.find_header(lambda names: SCORE in names and _is_labelled(_standard(names)))
    return form_of(table, layout or _layout_by_rows(table))


def form_of(table: Table, layout: TableLayout) -> ScoreForm:
    """Whatever stands above the table is a title, unless it looks like a damaged row."""
    tables.check_header(table.path, layout)
    rows, notes = _rows(table, layout), list(table.notes)
    for line, cells in table.heads[layout.separator]:
        if line < layout.first_line:
            _check_title(table.path, line, cells := without_empty_end(cells), layout, rows)
            title = layout.separator.join(cells)[:60]
            notes.append(f"{table.path.name}: line {line} was taken as a title: {title}")
    return ScoreForm(table, layout, rows, notes[:-1] if layout.header else notes)


def with_header(table: Table, layout: TableLayout) -> TableLayout:
    """The line above the rows is their header if it has a cell for each column."""
    above = [cells for line, cells in table.heads[layout.separator] if line < layout.first_line]
    names = tuple(map(tables.column_name, without_empty_end(above[-1]) if above else ()))
    numbers = {row[0] for row in _rows(table, layout) if row[0].isdecimal()}
    if len(names) == layout.width - 1 > 1 and len(numbers) == len(_rows(table, layout)) > 2:
        names = ("", *names)  # R names no column of row names
    distinct = len({*filter(None, names)}) == sum(map(bool, names))
    return replace(layout, header=names) if len(names) == layout.width and distinct else layout


def _is_labelled(names: Sequence[str]) -> bool:
    return LABEL in names or {CLAIMED, PRESENTED} <= set(names)


def _standard(names: Sequence[str]) -> tuple[str, ...]:
    standard: list[str] = []
    for name in names:
        alias = _ALIASES.get(name, name)
        standard.append(name if alias in names or alias in standard else alias)
    return tuple(standard)


def _rows(table: Table, layout: TableLayout) -> list[list[str]]:
    head = table.heads[layout.separator]
    rows = (without_empty_end(cells, layout.width) for line, cells in head if line >= layout.first_line)
    return [
        row
        for row in rows
        if len(row) == layout.width and tuple(map(tables.column_name, row)) != layout.header
    ]


def _worth_as_row(cells: list[str], separator: str) -> int:
    """A row has a number. It is likelier if it ends in one or in a label, and if it has both."""
    if (separator == " " and cells[0].endswith(",")) or (len(cells) == 1 and {".", ","} <= set(cells[0])):
        return 0
    numbers = {place for place, cell in enumerate(cells) if cell and parse_number(cell) is not None}
    labels = {place for place, cell in enumerate(cells) if meaning(cell) is not None}
    decimal_commas = separator == "," and any(re.match(r"\d+[ \t;|]", cell) for cell in cells[1:])
    both = len(cells) == 1 or (bool(labels) and len(numbers | labels) > 1 and not decimal_commas)
    return 1 + 2 * (len(cells) - 1 in numbers | labels) + 3 * both if numbers else 0


def _layout_by_rows(table: Table) -> TableLayout:
    layout = table.likeliest_layout(_worth_as_row)
    if layout is None:
        raise InputError(
            f"{table.path} holds no scores in a known form. Give a row for each trial with its score and "
            f"label, or CSV with the columns {CLAIMED}, {PRESENTED} and {SCORE}."
        )
    lines = [cells for line, cells in table.heads[","] if line >= layout.first_line]
    if layout.width == 1 and all(len(cells) > 1 for cells in lines):
        # Labels and whole scores only look like decimal commas.
        commas = replace(layout, separator=",", width=2)
        if with_header(table, commas).header or {cells[0] for cells in lines} == {"1", "-1"}:
            layout = commas
    return with_header(table, replace(layout, first_line=_first_row(table, layout)))


def _first_row(table: Table, layout: TableLayout) -> int:
    """The first with numbers where the rows have fractions. A header may have some elsewhere."""
    form = ScoreForm(table, layout, _rows(table, layout))
    places = [at for at in range(layout.width) if form.has_fractions(at)]
    places = places or [at for at in range(layout.width) if form.is_numeric(at)][-1:]
    for number, cells in table.heads[layout.separator]:
        cells = without_empty_end(cells, layout.width)
        no_row = not number or len(cells) != layout.width or cells[0].startswith("#")
        if no_row or _is_numbering(cells, layout, form):
            continue
        possible = number >= layout.first_line or any(meaning(cell) is not None for cell in cells)
        if possible and any(parse_number(cells[at]) is not None for at in places):
            return number
    return layout.first_line


def _is_numbering(cells: Sequence[str], layout: TableLayout, form: ScoreForm) -> bool:
    """Whether this is the header that pandas gives to columns without names."""
    names = cells[not cells[0] :]
    counted = len(names) > 1 and list(names) == [str(place) for place in range(len(names))]
    pointed = any(all("." in cell for cell in form.cells(at)[1:]) for at in range(layout.width))
    return counted and pointed and len(form.rows) > 1 and (layout.separator == "," or len(cells) > 2)


def _check_title(
    path: Path, number: int, cells: Sequence[str], layout: TableLayout, rows: Sequence[Sequence[str]]
) -> None:
    """A damaged first row must not pass for a title or a header."""
    names = tuple(map(tables.column_name, cells))
    if names == layout.header and (
        not number or _is_labelled(_standard(names)) or all(map(str.isdecimal, filter(None, names)))
    ):
        return
    if {CLAIMED, PRESENTED} & set(_standard(names)) and not layout.header:
        missing = ", ".join(sorted({CLAIMED, PRESENTED, SCORE} - set(_standard(names))))
        cause = f"lacks {missing}" if missing else "does not fit the rows"
        raise tables.line_error(path, number, f"the header {cause}. Add or rename a column.")
    starts = {*(row[0] for row in rows), "1", "-1"} - {""}
    pair = sum(re.search(FILE_NAME, cell) is not None for cell in cells) > 1
    if pair or cells[0] in starts or any(re.match(r"[-+]?\d*[.,]\d+(?![.\d])", cell) for cell in cells[-1:]):
        problem = (
            f"this is not a row like those from line {layout.first_line} on. Mend it, or put # before it."
        )
        raise tables.line_error(path, number, problem)
