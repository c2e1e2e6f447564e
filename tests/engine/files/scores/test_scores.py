import csv
from contextlib import suppress

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from engine.errors import InputError
from engine.evaluation.results.opening import Pairing, open_results
from engine.files import tables
from engine.files.scores import cells
from engine.files.scores.reading import read_scores
from engine.files.scores.score_set import CLAIMED, PRESENTED, Column, ScoreSet
from engine.files.scores.writing import write_labelled_scores, write_scores

CSV = "bio_ref_subject_id,probe_subject_id,score\nZoë,Zoë,1.5\nZoë,01,-0.25\n1,01,nan\n"
FORMS = {
    "two columns": "1 1.5\n-1 -0.25\n-1 nan\n",
    "labels as floats": "1.000e+00 1.5\n-1.000e+00 -2.5e-1\n-1.000e+00 NaN\n",
    "labels with a header": "Score;Label\n1,5;1\n-0,25;0\n;0\n",
    "labels last": "1.5,1\n-0.25,0\nnan,0\n",
    "four columns": "a a x 1.5\na 01 x -0.25\n1 01 x nan\n",
    "four columns with a header": "claimed_id real_id probe score\na a x 1.5\na b x -0.25\na b y nan",
    "five columns": "a m a x 1.5\na m b x -0.25\na m b y nan\n",
    "names with spaces": "A B\tA B\tx\t1.5\nA B\tC\tx\t-0.25\nA B\tC\ty\tnan\n",
    "spaces in names and after commas": "A B, A B, x, 1.5\nA B, C D, x, -0.25\nA B, C D, y, nan\n",
    "spaces and decimal commas": "1 1,5\n-1 -0,25\n-1 nan\n",
    "csv": CSV,
    "order and case": "Score, Probe Subject ID, BIO_REF_SUBJECT_ID\n1.5, a, a\n-0.25, b, a\nnan, b, a\n",
    "accents in two spellings": CSV.replace("Zoë,1", "Zoe\u0308,1"),
    "semicolons": CSV.replace(",", ";").replace(".", ","),
    "tabs": CSV.replace(",", "\t"),
    "crlf": CSV.replace("\n", "\r\n"),
    "cr": CSV.replace("\n", "\r"),
    "title, comments and blanks": "Scores of 2024\n\n" + CSV.replace("\n", "\n,,\n# checked, twice\n"),
    "title above columns": "Scores of run 3\n1 1.5\n-1 -0.25\n-1 nan\n",
    "joined files": CSV.replace("\n1,", "\n" + CSV.split("\n")[0] + "\n1,"),
    "empty last column": CSV.replace("\n", ",\n"),
}


def read(tmp_path, text, encoding="utf-8"):
    path = tmp_path / "scores.dat"
    path.write_bytes(text.encode(encoding))
    return read_scores(path)


def assert_sample(scores):
    np.testing.assert_array_equal(scores.scores, [1.5, -0.25, np.nan])
    assert scores.genuine.tolist() == [True, False, False]


@pytest.mark.parametrize("form", FORMS)
def test_every_form_gives_the_same_trials(tmp_path, form):
    assert_sample(read(tmp_path, FORMS[form]))


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "utf-16-le", "cp1252"])
def test_encodings(tmp_path, encoding):
    scores = read(tmp_path, CSV, encoding)
    assert_sample(scores)
    assert scores.columns[CLAIMED][0] == "Zoë"


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("1 0.5\n-1 0.1\n-1 oops\n", "line 3: the score 'oops'"),
        ("1 0.5x\n-1 0.1\n-1 0.2\n", "line 1"),
        ("a a x ?\na b x 0.1\n", "line 1"),
        ("a a 0.5\na b x 0.1\na c x 0.2\n", "line 1"),
        ("a a x 0.5\na b x 0.1\na c\n", "line 3: 2 values"),
        ("1 0.5\n-1 0.1\n2 0.3\n", "line 3: the label"),
        ("1 0.5\n-1 0.1\n0 0.3\n", "line 3: the label"),
        ("1;0.5\n-1;1,234\n", "line 2: 1,234 has another decimal mark"),
        ("a a x 0.5\n#b a x 0.1\n", "line 2: this may be a row or a comment"),
        ("#b a x 0.1\na a x 0.5\n", "line 1"),
        ("bio_ref_subject_id,who,probe_key,score\na,a,x,1\n", "line 1: the header lacks probe_subject_id"),
        (CSV + ",a,1\n", "line 5: a subject's id is empty"),
        (CSV.split("\n")[0], "no rows"),
        ("", "no scores"),
        ("0.5\n0.7\n", "other kind"),
    ],
)
def test_what_is_wrong_or_ambiguous_is_named(tmp_path, text, message):
    with pytest.raises(InputError, match=message):
        read(tmp_path, text)


def test_titles_and_attacks_are_set_aside_with_a_note(tmp_path):
    text = (
        "My run\nbio_ref_subject_id,probe_subject_id,probe_attack_type,score\na,a,,1\na,a,print,2\na,b,,0\n"
    )
    scores = read(tmp_path, text)
    assert scores.scores.tolist() == [1, 0] and scores.attacks.scores.tolist() == [2]
    assert "My run" in scores.notes[0] and "1 presentation attacks" in scores.notes[1]


def test_blocks_join_up_and_keep_their_line_numbers(tmp_path, monkeypatch):
    monkeypatch.setattr(tables, "_BLOCK_CHARACTERS", 50)
    monkeypatch.setattr(cells, "_BLOCKS_CODED_AT_ONCE", 2)
    text = "".join(f"p{n % 7} p{n % 3} x{n} {n}\n" for n in range(100))
    scores = read(tmp_path, text)
    assert [scores.columns[CLAIMED][n] for n in range(100)] == [f"p{n % 7}" for n in range(100)]
    assert len(scores.columns[CLAIMED].labels) == 7
    with pytest.raises(InputError, match="line 102"):
        read(tmp_path, text + "\na b c d\n")
    with pytest.raises(InputError, match="line 103: the label"):
        read(tmp_path, "1 0.5\n-1 0.25\n" * 50 + "\n# last\n2 0.5\n")


def test_files_pair_up_by_content_and_name(tmp_path):
    files = {"a_impostor.txt": "x 0,1\ny 0,2\n", "a_genuine.txt": "0.9\n", "b-test.txt": "1 5\n-1 4\n"}
    paths = written(tmp_path, {**files, "b-dev.txt": "1,3\n-1,2\n"})
    pyeer, both = open_results(paths)
    assert (pyeer.name, both.name) == ("a", "b")
    assert [part.tolist() for part in pyeer.groups["dev"].split()] == [[0.1, 0.2], [0.9]]
    assert [scores.scores.tolist() for scores in both.groups.values()] == [[3, 2], [5, 4]]
    with pytest.raises(InputError, match="no eval file"):
        open_results(paths, Pairing.IN_TURN)


def written(folder, files):
    for name, text in files.items():
        (folder / name).write_text(text)
    return [folder / name for name in files]


def test_a_genuine_and_an_impostor_file_may_have_any_columns(tmp_path):
    paths = written(tmp_path, {"impostor.txt": "a b x 0.1\n", "genuine.txt": "a1 a2 x 0.9\n"})
    (result,) = open_results(paths, Pairing.IN_TURN)
    assert [part.tolist() for part in result.groups["dev"].split()] == [[0.1], [0.9]]


def test_dev_and_eval_are_never_mistaken_silently(tmp_path):
    with pytest.raises(InputError, match="other kind"):
        open_results(written(tmp_path, {"dev.txt": "a a 0.9\n", "eval.txt": "a b 0.1\n"}))
    dev, test = written(tmp_path, {"dev.txt": "1 1\n-1 0\n", "eval.txt": "1 1\n-1 0\n"})
    notes = [result.notes for result in open_results([dev, test, test, dev, dev, dev], Pairing.IN_TURN)]
    assert [len(each) for each in notes] == [0, 1, 1] and "eval.txt was taken as dev" in notes[1][0]


def test_written_names_stay_text(tmp_path):
    names = Column.of(["=1+1", "'=1+1", '#a,"b"', "-1"])
    columns = {CLAIMED: names, PRESENTED: names.take(np.array([1, 1, 2, 3]))}
    write_scores(tmp_path / "s.csv", ScoreSet(np.arange(4.0), np.arange(4) > 0, columns))
    rows = list(csv.DictReader((tmp_path / "s.csv").read_text().splitlines()))
    assert [row[CLAIMED] for row in rows] == ["'=1+1", "''=1+1", '#a,"b"', "-1"]
    assert {"probe_template_id", "probe_key"} <= rows[0].keys()
    assert read_scores(tmp_path / "s.csv").genuine.tolist() == [False, True, True, True]


@given(st.lists(st.floats(), min_size=1, max_size=5), st.lists(st.floats(), min_size=1, max_size=5))
def test_written_scores_read_back_exactly(tmp_path_factory, impostor, genuine):
    path = tmp_path_factory.getbasetemp() / "written"
    for write in (write_scores, write_labelled_scores):
        write(path, ScoreSet.of(impostor, genuine))
        for ours, given_scores in zip(read_scores(path).split(), (impostor, genuine), strict=True):
            np.testing.assert_array_equal(ours, given_scores)


@given(
    st.integers(0, 70),
    st.binary(max_size=4) | st.text(',;"# \t\n1.-', max_size=6).map(str.encode),
    st.sampled_from(list(FORMS)),
)
def test_damage_gives_trials_or_a_message(tmp_path_factory, place, damage, form):
    path, content = tmp_path_factory.getbasetemp() / "damaged", FORMS[form].encode()
    path.write_bytes(content[:place] + damage + content[place + 1 :])
    with suppress(InputError):
        scores = read_scores(path)
        assert len(scores.scores) == len(scores.genuine) > 0
