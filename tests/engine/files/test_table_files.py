"""One table in every form that it is saved in: as scores, key, list and metadata."""

import csv
import gzip
import io
import json
import pickle
import zipfile
from contextlib import suppress
from xml.sax.saxutils import escape

import numpy as np
import openpyxl
import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pyarrow import parquet
from scipy.io import savemat

from engine.errors import InputError
from engine.evaluation.measures import verification
from engine.evaluation.results.opening import open_results
from engine.files.databases.reading import Arrangement, open_database
from engine.files.scores.choices import Reading
from engine.files.scores.preview import preview
from engine.files.scores.reading import read_scores
from engine.files.scores.score_set import MODEL


def workbook(path, rows, **sheets):
    book = openpyxl.Workbook()
    for sheet, own in [
        (book.active, rows),
        *((book.create_sheet(name), own) for name, own in sheets.items()),
    ]:
        for row in own:
            sheet.append(list(row))
    book.save(path)


def open_document(path, rows):
    def cell(value):
        if isinstance(value, str):
            text = f"<text:p>{escape(value)}</text:p>"
            return f'<table:table-cell office:value-type="string">{text}</table:table-cell>'
        return f'<table:table-cell office:value-type="float" office:value="{float(value)}"/>'

    body = "".join(f"<table:table-row>{''.join(map(cell, row))}</table:table-row>" for row in rows)
    sheet = f'<table:table table:name="S">{body}</table:table>'
    with zipfile.ZipFile(path, "w") as archive:
        archive.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet")
        archive.writestr("META-INF/manifest.xml", "<manifest:manifest/>")
        archive.writestr("content.xml", f"<office:spreadsheet>{sheet}</office:spreadsheet>")


def columns(rows):
    return {name: list(values) for name, *values in zip(*rows, strict=True)}


def records(rows):
    return [dict(zip(rows[0], row, strict=True)) for row in rows[1:]]


def as_csv(rows):
    csv.writer(text := io.StringIO()).writerows(rows)
    return text.getvalue().encode()


def as_lines(rows):
    return "\n".join(map(json.dumps, records(rows))).encode()


def as_json(shape):
    return lambda path, rows: path.write_bytes(json.dumps(shape(rows), indent=1).encode())


def matlab(path, rows):
    savemat(
        path, {n: np.array(v, object if isinstance(v[0], str) else float) for n, v in columns(rows).items()}
    )


WRITERS = {
    "t.xlsx": workbook,
    "titled.XLSX": lambda path, rows: workbook(
        path, [[], [None, "My run"], *([None, *r] for r in rows)], Notes=[["Hi"]]
    ),
    "t.ods": open_document,
    "t.parquet": lambda path, rows: parquet.write_table(pa.table(columns(rows)), path),
    "records.json": as_json(records),
    "wrapped.json": as_json(lambda rows: {"version": 2, "results": records(rows)}),
    "configured.json": as_json(lambda rows: {"config": {"seed": 1}, **columns(rows)}),
    "lists.json": as_json(columns),
    "rows.json": as_json(list),
    "pandas.json": as_json(
        lambda rows: {name: dict(enumerate(each)) for name, each in columns(rows).items()}
    ),
    "split.json": as_json(lambda rows: {"columns": rows[0], "index": [], "data": rows[1:]}),
    "t.jsonl": lambda path, rows: path.write_bytes(as_lines(rows)),
    "t.jsonl.gz": lambda path, rows: path.write_bytes(gzip.compress(as_lines(rows))),
    "t.csv.gz": lambda path, rows: path.write_bytes(gzip.compress(as_csv(rows))),
    "t.mat": matlab,
}
TRIALS = [
    ("Zoë, A", 7, True, 2.5),
    ("Zoë, A", 8, False, -1e-05),
    ('B "b"', 7, False, 1.0),
    ('B "b"', 8, True, 0.75),
]
HEADER = ("enrol", "probe", "same", "cosine")


@pytest.fixture(params=WRITERS)
def save(request, tmp_path):
    def write(rows, stem=""):
        path = tmp_path / (stem + "." + request.param.partition(".")[2] if stem else request.param)
        path.parent.mkdir(parents=True, exist_ok=True)
        WRITERS[request.param](path, rows)
        return path

    return write


def assert_trials(scores):
    found = zip(scores.columns[MODEL].texts(), scores.genuine, scores.scores, strict=True)
    assert list(found) == [(name, same, score) for name, _, same, score in TRIALS]


def test_as_scores_and_as_a_key(save, tmp_path):
    assert_trials(read_scores(path := save([HEADER, *TRIALS])))
    assert preview(path).choices == list(HEADER) and "." not in open_results([path])[0].name
    (tmp_path / "bare.csv").write_bytes(as_csv([(*row[:2], row[3]) for row in TRIALS]))
    key = save([row[:3] for row in [HEADER, *TRIALS[::-1]]], "key")
    assert_trials(read_scores(tmp_path / "bare.csv", Reading(key=key)))


def test_as_lists_and_as_metadata(save, tmp_path):
    save([("path", "subject_id", "template_id"), ("a.jpg", 1, 1), ("b.jpg", 2, 2)], "p/dev/for_enrolling")
    save([("path", "subject_id", "template_id"), ("c.jpg", 1, 3), ("d.jpg", 3, 4)], "p/dev/for_probing")
    about = save([("subject_id", "gender"), (1, "f"), (2, "m"), (3, "m")], "about")
    dev = open_database(tmp_path / "p", arrangement=Arrangement(metadata=about)).groups["dev"]
    assert dev.trial_counts() == (3, 1) and [each.metadata["gender"] for each in dev.probes] == ["f", "m"]
    pairs = save([("left", "right", "label"), ("a.jpg", "b.jpg", 1), ("a.jpg", "c.jpg", 0)], "pairs")
    assert open_database(pairs).groups["dev"].trial_counts() == (1, 1)


def test_matrices_and_arrays(tmp_path):
    table = np.array([[0.9, 0.1], [0.7, 0.2], [0.3, 0.8]])
    workbook(
        tmp_path / "m.xlsx", [(None, "a", "b"), *((who, *row) for who, row in zip("aab", table, strict=True))]
    )
    parquet.write_table(
        pa.table({"a": table[:, 0], "b": table[:, 1], "__index_level_0__": list("aab")}),
        tmp_path / "m.parquet",
    )
    savemat(tmp_path / "m.mat", {"scores": table, "row_labels": [1.0, 1, 2], "column_labels": [1, 2]})
    savemat(tmp_path / "kinds.mat", {"genuine": [0.9, 0.7, 0.8], "impostor": [0.1, 0.2, 0.3]})
    savemat(tmp_path / "long.mat", {"genuine_scores": [0.9, 0.7, 0.8], "imposter_scores": [0.1, 0.2, 0.3]})
    savemat(tmp_path / "columns.mat", {"S": np.column_stack([[1, 0, 1, 0, 0, 1], table.ravel()])})
    (tmp_path / "kinds.json").write_text('{"genuine": [0.9, 0.7, 0.8], "impostor": [0.1, 0.2, 0.3]}')
    for path in tmp_path.iterdir():
        assert [each.tolist() for each in read_scores(path).split()] == [[0.1, 0.2, 0.3], [0.9, 0.7, 0.8]], (
            path
        )


def test_an_empty_cell_is_a_failure_and_a_fault_names_its_row(tmp_path):
    for name, row in (("t.xlsx", 3), ("records.json", 2)):
        WRITERS[name](tmp_path / name, [HEADER, TRIALS[0], (*TRIALS[1][:3], None), *TRIALS[2:]])
        assert np.isnan(read_scores(tmp_path / name).scores).tolist() == [False, True, False, False]
        WRITERS[name](tmp_path / name, [HEADER, TRIALS[0], (*TRIALS[1][:3], "oops"), *TRIALS[2:]])
        with pytest.raises(InputError, match=f"line {row}: the score 'oops'"):
            read_scores(tmp_path / name)


def test_two_sheets_of_tables_are_named(tmp_path):
    workbook(tmp_path / "t.xlsx", [HEADER, *TRIALS], Eval=[HEADER, *TRIALS])
    with pytest.raises(InputError, match="Sheet and Eval hold tables"):
        read_scores(tmp_path / "t.xlsx")


@pytest.mark.parametrize(
    ("name", "content", "words"),
    [
        ("s.pdf", b"%PDF-1.7\n1 0 obj", "a PDF document"),
        ("s.pkl", pickle.dumps([1, 2]), "a Python pickle"),
        ("s.h5", b"\x89HDF\r\n\x1a\n" + bytes(50), "an HDF5 file"),
        ("s.mat", b"MATLAB 7.3 MAT-file".ljust(124) + b"\0\2IM" + bytes(400), "MATLAB 7.3"),
        ("s.csv", gzip.compress(b"1 2"), "gzip"),
        ("s.csv.gz", gzip.compress(b"1 0.5\n0 0.25\n" * 9)[:-12], "cut short"),
        ("s.txt", b"PK\3\4" + bytes(30), "a zip archive"),
        ("s.mp4", b"\0\0\0\x18ftypmp42" + bytes(40), "video/mp4"),
        ("s.xlsx", b"1,0.5\n", "as a .xlsx table"),
        ("s.json", b'{"a": [1, 2], "b": [3]}', "one length, and have a 2, b 1"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_file_that_cannot_be_read_is_named_for_what_it_is(tmp_path, name, content, words):
    (tmp_path / name).write_bytes(content)
    for read in (read_scores, open_database):
        with pytest.raises(InputError, match=words):
            read(tmp_path / name)


@given(st.sampled_from([name for name in WRITERS if name != "t.mat"]), st.floats(0, 1), st.binary(max_size=3))
def test_damage_gives_trials_or_a_message(tmp_path_factory, name, share, damage):
    WRITERS[name](path := tmp_path_factory.getbasetemp() / name, [HEADER, *TRIALS])
    content = path.read_bytes()
    place = int(share * len(content))
    path.write_bytes(content[:place] + damage + content[place + 1 :])
    with suppress(InputError):
        assert 0 < len(read_scores(path)) <= len(TRIALS)


@pytest.mark.parametrize("suffix", ["xlsx", "parquet", "jsonl", "csv.gz"])
def test_the_files_that_users_brought(shared_data, suffix):
    scores = read_scores(shared_data / "inputs" / "tables" / f"scores.{suffix}")
    assert len(scores) == 100 and verification.eer(verification.Trials.of(*scores.split())) == pytest.approx(
        0.15
    )


def test_an_accent_beyond_the_examined_bytes_is_read_from_utf_8_and_never_guessed(tmp_path, monkeypatch):
    monkeypatch.setattr("engine.files.table_files._EXAMINED_BYTES", 1000)
    text, path = "a a p 0.9\na b q 0.1\n" * 5000 + "Zoë b r 0.2\n", tmp_path / "scores.txt"
    path.write_bytes(text.encode())
    assert "Zoë" in read_scores(path).columns["bio_ref_subject_id"].labels.tolist()
    path.write_bytes(text.encode("cp1252"))
    with pytest.raises(InputError, match="in UTF-8"):
        read_scores(path)
