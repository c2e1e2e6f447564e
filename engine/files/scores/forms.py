"""What the first lines of a score file or a key show: its layout, its header, and where the scores are."""

import re
from collections.abc import Sequence
from dataclasses import replace

from engine.errors import InputError
from engine.files.attacks import BONA_FIDE
from engine.files.scores.choices import ChoiceNeeded, Reading
from engine.files.scores.labels import LABEL, label_meaning, mostly_labels
from engine.files.scores.score_set import CLAIMED, MODEL, PRESENTED, PROBE, PROBE_KEY, QUALITY, SCORE
from engine.files.scores.sides import paired_columns
from engine.files.tables import MISSING, Table, TableLayout, column_name, line_error, parse_number

POSITIONAL = {4: (CLAIMED, PRESENTED, PROBE_KEY, SCORE), 5: (CLAIMED, MODEL, PRESENTED, PROBE_KEY, SCORE)}
_ALIASES = {"claimed_id": CLAIMED, "real_id": PRESENTED, "probe_reference_id": PROBE, BONA_FIDE: LABEL}
_ALIASES |= dict.fromkeys(("model", "model_label", "bio_ref_reference_id"), MODEL)
_ALIASES |= dict.fromkeys(("probe", "test_label"), PROBE_KEY)
FILE_NAME = r"(?i)\.(jpe?g|png|bmp|tiff?|p[gp]m|webp|wav|flac|sph|m4a|mp[34]|avi|npy)$"
_MEASURE = re.compile(r"score|sim|dist|llr|cos|hamming|euclid|match")
_INDEX = re.compile(r"|index|unnamed:_\d+")


class ScoreForm:
    """A table under one layout, with its first rows. A column's place is its index, from 0."""

    def __init__(self, table: Table, layout: TableLayout) -> None:
        self.table, self.layout, self.path, self.width = table, layout, table.path, layout.width
        self.places, self.notes = range(layout.width), list[str]()
        first = (row for line, row in table.head_rows(layout).items() if line >= layout.first_line)
        self.rows = [row for row in first if tuple(map(column_name, row)) != layout.header]
        self.example = self.rows[0] if self.rows else layout.header
        self.header = layout.header or ("",) * layout.width
        self.names = [name or f"column_{at}" for at, name in enumerate(_standard(self.header), 1)]
        """The columns' names in a `ScoreSet`: Bob's name if any, else the header's, else "column_N"."""

    def title(self, place: int) -> str:
        return f"column {place + 1}" + (f" ({self.header[place]})" if self.header[place] else "")

    def either(self, places: Sequence[int]) -> str:
        return " or ".join(map(self.title, places[:4])) + " or others" * (len(places) > 4)

    def place(self, asked: str, option: str) -> int:
        """The index of the column that the user gave to `option`, by name or by number from 1."""
        name = column_name(asked)
        if name and name in self.header:
            return self.header.index(name)
        if name.isdecimal() and 1 <= int(name) <= self.width:
            return int(name) - 1
        raise self.refusal(f"has no column {asked!r}", f"Give {option} a name, or a number from 1")

    def refusal(self, problem: str, remedy: str, kind: type[ChoiceNeeded] = ChoiceNeeded) -> ChoiceNeeded:
        """An error that asks the user to choose, and shows the first row."""
        listed = [f"  {self.title(place)}: {cell[:40]}" for place, cell in enumerate(self.example[:12])]
        listed += [f"  and {self.width - 12} more"] * (self.width > 12)
        return kind("\n".join([f"{self.path} {problem}. {remedy}. Its first row is", *listed]), self.path)

    def cells(self, place: int) -> list[str]:
        return [row[place] for row in self.rows]

    def is_index(self, place: int) -> bool:
        """Whether a column only numbers the rows, as pandas and R do."""
        return bool(self.layout.header and _INDEX.fullmatch(self.header[place])) and self.counts(place)

    def counts(self, place: int) -> bool:
        """Whether a column holds a different whole number in each of the first rows."""
        return len(set(filter(str.isdecimal, self.cells(place)))) == len(self.rows)

    def is_numeric(self, place: int) -> bool:
        cells = [cell for cell in self.cells(place) if cell.lower() not in MISSING]
        return 2 * sum(parse_number(cell) is not None for cell in cells) > len(cells)

    def has_fractions(self, place: int) -> bool:
        return self.is_numeric(place) and any((parse_number(x) or 0) % 1 > 0 for x in self.cells(place))

    def is_measure(self, place: int) -> bool:
        """Whether a column holds fractions that mostly differ, as scores and qualities do."""
        return self.has_fractions(place) and 2 * len(set(self.cells(place))) > len(self.rows)

    def label_candidates(self) -> list[int]:
        return [at for at in self.places if mostly_labels(self.cells(at)) and not self.is_index(at)]

    def qualities(self, reading: Reading) -> set[int]:
        """The indices of the quality columns: those named so, and the one or the pair that was asked for."""
        asked = column_name(reading.quality)
        pairs = (pair for stem, pair in paired_columns(self.names).items() if asked in (stem, *pair))
        wanted = {asked, f"column_{asked}", *next(pairs, ())}
        return {at for at, key in enumerate(self.names) if key in wanted or re.search(QUALITY, key)}

    def score_column(self, reading: Reading, *, last_by_custom: bool = False) -> int:
        """The index of the column of scores.

        `last_by_custom` takes the last column of a file without a header, as pyeer does, despite other
        numbers.
        """
        if reading.score_column or SCORE in self.header:
            return self.place(reading.score_column or SCORE, "--score-column")
        last, headed = self.width - 1, bool(self.layout.header)
        is_bob_layout = self.width in POSITIONAL and any(row[0] == row[-3] for row in self.rows)
        last_by_custom |= is_bob_layout and not self.label_candidates()
        if last_by_custom and not headed and self.is_numeric(last):
            return last
        asked = [] if reading.key else filter(None, reading.label_column.split(","))
        others = {self.place(name, "--label-column") for name in asked} | self.qualities(reading)
        others |= set(filter(self.is_index, self.places))
        numeric = [at for at in self.places if self.is_numeric(at) and at not in others]
        measures = [at for at in numeric if None in map(label_meaning, self.cells(at))]
        hinted = [at for at in measures if _MEASURE.search(self.header[at])] if headed else [last]
        likely = [at for at in measures if at in hinted or self.has_fractions(at)]
        candidates = likely or measures or numeric[-1:] or [last]
        if len(candidates) > 1:
            remedy = "Choose with --score-column, and add --distances if lower means more alike"
            raise self.refusal(f"may have its scores in {self.either(candidates)}", remedy)
        return candidates[0]


def recognise(table: Table) -> ScoreForm:
    """Find a score file's layout, from a known header or else from its rows."""
    layout = table.find_header(lambda names: SCORE in names and is_labelled(_standard(names)))
    return checked_form(table, layout or _layout_by_rows(table))


def checked_form(table: Table, layout: TableLayout) -> ScoreForm:
    """The form, with a note on each title line above the table. Raises if one looks like a damaged row."""
    form = ScoreForm(table, layout)
    for line, cells in table.above(layout):
        _check_title(form, line, cells)
        title = layout.separator.join(cells)[:60]
        form.notes.append(f"{table.path.name}: line {line} was taken as a title: {title}")
    if layout.header:
        table.check_header(layout)
        form.notes.pop()
    return form


def with_header(table: Table, layout: TableLayout) -> TableLayout:
    """The layout with the line above the rows as its header, if that has a distinct name for each column."""
    above, form = table.above(layout), ScoreForm(table, layout)
    names = tuple(map(column_name, above[-1][1] if above else ()))
    if len(names) == layout.width - 1 > 1 and len(form.rows) > 2 and form.counts(0):
        names = ("", *names)  # R writes no header for its column of row names
    distinct = len({*filter(None, names)}) == sum(map(bool, names))
    return replace(layout, header=names) if len(names) == layout.width and distinct else layout


def is_labelled(standard: Sequence[str]) -> bool:
    return LABEL in standard or {CLAIMED, PRESENTED} <= set(standard)


def _standard(names: Sequence[str]) -> list[str]:
    """Replace aliases with the standard column names, unless that would repeat a name."""
    standard: list[str] = []
    for name in names:
        alias = _ALIASES.get(name, name)
        standard.append(name if alias in names or alias in standard else alias)
    return standard


def _row_plausibility(cells: list[str], separator: str) -> int:
    """Score how much a line looks like a row of scores.

    It needs a number. It scores more if it ends in a number or a label, and if it has both.
    """
    numbers = {place for place, cell in enumerate(cells) if cell and parse_number(cell) is not None}
    if not numbers or (len(cells) == 1 and {".", ","} <= set(cells[0])):
        return 0
    labels = {place for place, cell in enumerate(cells) if label_meaning(cell) is not None}
    decimal_commas = separator == "," and any(re.match(r"\d+[ \t;|]", cell) for cell in cells[1:])
    both = len(cells) == 1 or (bool(labels) and len(numbers | labels) > 1 and not decimal_commas)
    return 1 + 2 * (len(cells) - 1 in numbers | labels) + 3 * both


def _layout_by_rows(table: Table) -> TableLayout:
    layout = table.likeliest_layout(_row_plausibility)
    if layout is None:
        raise InputError(
            f"{table.path} holds no scores in a known form. Give a row for each trial with its score and "
            f"label, or CSV with the columns {CLAIMED}, {PRESENTED} and {SCORE}."
        )
    lines = [cells for line, cells in table.heads[","] if line >= layout.first_line]
    if layout.width == 1 and all(len(cells) > 1 for cells in lines):
        commas = replace(layout, separator=",", width=2)  # labels and whole scores look like decimal commas
        if with_header(table, commas).header or {cells[0] for cells in lines} == {"1", "-1"}:
            layout = commas
    return with_header(table, replace(layout, first_line=_first_row(ScoreForm(table, layout))))


def _first_row(form: ScoreForm) -> int:
    """The first line with a number in a column of fractions. A header may have numbers in other columns."""
    places = list(filter(form.has_fractions, form.places)) or list(filter(form.is_numeric, form.places))[-1:]
    for line, cells in form.table.head_rows(form.layout).items():
        possible = line >= form.layout.first_line or any(label_meaning(cell) is not None for cell in cells)
        scored = any(parse_number(cells[at]) is not None for at in places)
        if line and possible and scored and not cells[0].startswith("#") and not _is_numbering(form, cells):
            return line
    return form.layout.first_line


def _is_numbering(form: ScoreForm, cells: Sequence[str]) -> bool:
    """Whether this is the header that pandas gives to columns without names."""
    names = cells[not cells[0] :]
    counted = len(names) > 1 and list(names) == [str(place) for place in range(len(names))]
    has_decimals = any(all("." in cell for cell in form.cells(at)[1:]) for at in form.places)
    return (
        counted and has_decimals and len(form.rows) > 1 and (form.layout.separator == "," or len(cells) > 2)
    )


def _check_title(form: ScoreForm, line: int, cells: Sequence[str]) -> None:
    """Raise if a line above the rows looks like a damaged first row, and not like a title or a header."""
    names, layout = tuple(map(column_name, cells)), form.layout
    numbered = all(map(str.isdecimal, filter(None, names)))
    if names == layout.header and (not line or numbered or is_labelled(form.names)):
        return
    if {CLAIMED, PRESENTED} & set(_standard(names)) and not layout.header:
        missing = ", ".join(sorted({CLAIMED, PRESENTED, SCORE} - set(_standard(names))))
        cause = f"lacks {missing}" if missing else "does not fit the rows"
        raise line_error(form.path, line, f"the header {cause}. Add or rename a column.")
    starts = {*form.cells(0), "1", "-1"} - {""}
    pair = sum(re.search(FILE_NAME, cell) is not None for cell in cells) > 1
    labelled = len(cells) == form.width and any(cells[at] in ("0", "1") for at in form.label_candidates())
    if pair or labelled or cells[0] in starts or re.match(r"[-+]?\d*[.,]\d+(?![.\d])", cells[-1]):
        problem = f"this is not a row like those from line {layout.first_line} on."
        raise line_error(form.path, line, f"{problem} Mend it, or put # before it.")
