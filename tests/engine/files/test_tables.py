"""Cells that hold line breaks, as spreadsheets and Python's csv module write them."""

import csv
import io
from unittest.mock import patch

import pytest
from hypothesis import given
from hypothesis import strategies as st

from engine.errors import InputError
from engine.files import tables
from engine.files.scores.reading import read_scores

HEADER = "bio_ref_subject_id,probe_subject_id,score,note\n"


def saved(folder, text):
    path = folder / "table.csv"
    path.write_bytes(text.encode())
    return path


@given(
    notes=st.lists(st.text('ab ,;#"\n', max_size=8), min_size=1, max_size=8),
    separator=st.sampled_from(",;\t"),
    end=st.sampled_from(["\n", "\r\n"]),
    block=st.sampled_from([1, 20, 1000]),
)
def test_what_the_csv_module_writes_is_read_back(tmp_path_factory, notes, separator, end, block):
    text, expected = io.StringIO(), []
    writer = csv.writer(text, delimiter=separator, lineterminator=end)
    writer.writerow(["name", "Long\nnote", "a", "b", "c", "d", "e", "f", "g", "h"])
    for number, note in enumerate(notes):
        expected.append((text.getvalue().count("\n") + 1, f"p{number}", note.strip()))
        writer.writerow([f"p{number}", note, *"12345678"])
    with patch.object(tables, "_BLOCK_CHARACTERS", block):
        rows = tables.Table(saved(tmp_path_factory.getbasetemp(), text.getvalue())).records(["name"])
    assert [(line, row["name"], row["long_note"]) for line, row in rows] == expected


def test_scores_keep_their_notes_and_errors_their_lines(tmp_path):
    text = HEADER + 'a,a,1.5,"glasses,\r\n\r\n# and a ""hat"""\na,b,-1,5" tall\na,c,-2,6" tall\n'
    scores = read_scores(saved(tmp_path, text))
    assert scores.scores.tolist() == [1.5, -1, -2]
    assert [scores.columns["note"][row] for row in (0, 1)] == ['glasses,\n\n# and a "hat"', '5" tall']
    for fault in ("a,b,oops,\n", ",b,1,\n"):
        with pytest.raises(InputError, match="line 7"):
            read_scores(saved(tmp_path, text + fault))


def test_a_stray_quote_swallows_no_rows(tmp_path):
    text = HEADER + 'a,a,1,"tall\na,b,2,short\n'
    for rest in ("a,c,3,\n", 'a,c,3,"thin\n'):
        assert read_scores(saved(tmp_path, text + rest)).scores.tolist() == [1, 2, 3]
    with pytest.raises(InputError, match="line 2: a quote opens here and closes on line 4"):
        read_scores(saved(tmp_path, text + 'a,c,3,5"\na,d,4,\n'))


def test_a_matrix_may_have_a_line_break_in_a_name(tmp_path):
    scores = read_scores(saved(tmp_path, ',"Ann\nLee",Bo\n"Ann\nLee",0.9,0.1\nBo,0.2,0.8\n'))
    clean = read_scores(saved(tmp_path, ",Ann,Bo\nAnn,0.9,0.1\nBo,0.2,0.8\n"))
    assert [each.tolist() for each in scores.split()] == [each.tolist() for each in clean.split()]


@pytest.mark.parametrize("header", ["Subject Id,gender", "subject_id ,gender ", "subject_id, gender"])
def test_spaces_in_a_header_do_not_separate_its_names(tmp_path, header):
    layout = tables.Table(saved(tmp_path, header)).find_header(
        lambda names: len(names) > 1 and "subject" in names[0]
    )
    assert (layout.separator, layout.header) == (",", ("subject_id", "gender"))
