"""The same trials as other tools write them."""

from itertools import permutations

import numpy as np
import pytest

from engine.errors import InputError
from engine.evaluation.measures import verification
from engine.evaluation.measures.identification import cmc
from engine.evaluation.results.opening import Pairing, is_database, open_results
from engine.files.scores.choices import ChoiceNeeded, Reading
from engine.files.scores.reading import read_score_pair, read_scores
from engine.files.scores.score_set import CLAIMED, MODEL, PROBE_KEY

# The first trial compares a file with itself.
TRIALS = [
    ("a/1.wav", "a/1.wav", True, 2.5),
    ("a/1.wav", "a/2.wav", True, 1.0),
    ("a/1.wav", "b/2.wav", False, -0.25),
    ("b/1.wav", "a/2.wav", False, 1.5),
    ("b/1.wav", "b/2.wav", True, 0.75),
]
WORDS = (
    "1/0 1/-1 1.0/0.0 True/False YES/no target/nontarget Target/non-target genuine/IMPOSTOR same/different"
)
HEADER = ("enrol", "test", "Same", "similarity")


def rows(words="1/0"):
    return [(one, other, words.split("/")[not same], score) for one, other, same, score in TRIALS]


@pytest.fixture
def file(tmp_path):
    def write(content, name="scores.txt", separator=" "):
        lines = [content] if isinstance(content, str) else [separator.join(map(str, row)) for row in content]
        (tmp_path / name).write_text("\n".join(lines) + "\n", encoding="utf-8")
        return tmp_path / name

    return write


def assert_trials(scores):
    assert list(zip(scores.genuine, scores.scores, strict=True)) == [trial[2:] for trial in TRIALS]
    assert "3 genuine and 2 impostor trials" in scores.notes[-1]


@pytest.mark.parametrize("words", WORDS.split())
@pytest.mark.parametrize("separator", [",", "\t", "   "])
def test_label_and_score_stand_in_any_column(file, words, separator):
    for order in permutations(range(4)):
        for table in (rows(words), [HEADER, *rows(words)]):
            scores = read_scores(file([[row[at] for at in order] for row in table], separator=separator))
            assert_trials(scores)
            assert len(scores.notes) == 1 and f"scores from column {order.index(3) + 1}" in scores.notes[0]
            assert {scores.columns[side][2] for side in (MODEL, PROBE_KEY)} == {"a/1.wav", "b/2.wav"}


@pytest.mark.parametrize(
    "table",
    [
        [("", *HEADER), *((n, *row) for n, row in enumerate(rows()))],
        [("", 0, 1, 2, 3), *((n, *row) for n, row in enumerate(rows()))],
        [(0, 1), *(row[2:] for row in rows())],
        [
            [f'"{name}"' for name in HEADER],
            *((f'"{n + 1}"', *row) for n, row in enumerate(rows("TRUE/FALSE"))),
        ],
        [
            ("Run 3 of 7",),
            ("id1", "id2", "fold", "y", "s"),
            *((n + 5, n + 9, 1, *r[2:]) for n, r in enumerate(rows())),
        ],
        [("value", "truth", "room"), *((row[3], row[2], "Room 3") for row in rows())],
    ],
)
def test_indices_and_further_columns_do_not_mislead(file, table):
    assert_trials(read_scores(file(table, separator=",")))


def test_two_readings_are_listed_and_never_guessed(file):
    header = ("a", "b", "actual", "cosine", "euclidean", "predicted")
    path = file([header, *((*row, 5 - row[3], int(row[3] > 1)) for row in rows())], separator=",")
    with pytest.raises(
        ChoiceNeeded, match=r"(?s)4 \(cosine\) or column 5 \(euclidean\).*--score-column.*a/1.wav"
    ):
        read_scores(path)
    with pytest.raises(ChoiceNeeded, match=r"3 \(actual\) or column 6 \(predicted\).*--label-column"):
        read_scores(path, Reading("cosine"))
    assert_trials(read_scores(path, Reading("Cosine", "3")))
    assert read_scores(path, Reading("5", "actual")).scores[0] == 2.5
    with pytest.raises(ChoiceNeeded, match="no column 'cos'"):
        read_scores(path, Reading("cos"))


@pytest.mark.parametrize(
    ("text", "genuine"),
    [
        ("a a 0 .9\na a 1 .8\na b 0 .1\na b 1 .2", [1, 1, 0, 0]),  # Bob's, with probes called 0 and 1
        ("a a 1 .9\na b 1 .1\nb b 1 .8", [1, 0, 1]),
        ("0 0 x .9\n0 1 y .1\n1 0 x .2\n1 1 y .8", [1, 0, 0, 1]),
        ("1 1 1 9\n1 2 2 3\n2 1 3 4\n2 2 4 8", [1, 0, 0, 1]),
        ("1.1 1.1 x .9\n1.1 1.2 y .1", [1, 0]),
        ("who,really,file,sim\na,a,x,.9\na,b,y,.1", [1, 0]),
        ("match,hamming\n1,35\n0,12", [1, 0]),
        ("a,b,,yes\na,c,.5,no\na,d,.1,no", [1, 0, 0]),
        ("1 17 23 .9\n0 17 24 .1", [1, 0]),
    ],
)
def test_ids_and_labels_are_told_apart(file, text, genuine):
    assert read_scores(file(text)).genuine.tolist() == genuine


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("a a 0 .9\na b 1 .1\na c 0 .2", "--label-column 3 or --label-column 1,2"),
        ("1 1 7 .9\n0 5 8 .1\n1 6 9 .2", "--label-column 1 or --label-column 1,2"),
        ("a a .9 .3\na b .1 .7", "nothing that tells"),
        ("a.jpg a.jpg x .9\na.jpg b.jpg y .1", "nothing that tells"),
        ("a.wav a.wav 1 .9\na.wav b.wav 0 .1\na.wav c.wav 2 .1", "line 3: the label is '2'"),
        ("a b .5 yes\na c .1 no\na d .2 maybe", "line 3: the label is 'maybe'"),
        ("one,other,score\na,a,.9\na,b,.1", "as in 1,2"),
    ],
)
def test_doubt_between_ids_and_labels_is_refused(file, text, message):
    with pytest.raises(InputError, match=message):
        read_scores(file(text))


def test_two_columns_of_ids_can_be_named(file):
    scores = read_scores(file("score,one,other\n.9,a,a\n.1,a,b"), Reading(label_column="one,other"))
    assert scores.genuine.tolist() == [True, False] and scores.columns[CLAIMED][1] == "a"


def test_ids_that_differ_in_case_are_one_and_lost_zeros_get_a_warning(file):
    scores = read_scores(file("ANNA Anna x .9\nAnna Anna y .8\n007 7 z .1"))
    assert scores.genuine.tolist() == [True, True, False]
    assert "one person: ANNA and Anna" in scores.notes[0] and "different people: 007 and 7" in scores.notes[1]


@pytest.mark.parametrize("order", [(0, 1, 2), (2, 0, 1), (1, 0, 2)])
@pytest.mark.parametrize("header", [[], [HEADER]])
@pytest.mark.parametrize("words", ["1/0", "target/nontarget"])
def test_a_key_joins_by_the_pair_of_ids(file, order, header, words):
    key = file([[row[at] for at in order] for row in [*header, *rows(words)[::-1]]], "trials", ",")
    scores = read_scores(file([(*row[:2], row[3]) for row in TRIALS]), Reading(key=key))
    assert_trials(scores)
    assert len(scores.notes) == 1


def test_what_is_missing_on_each_side_is_counted(file):
    key = file([*(row[:3] for row in rows()), ("c", "d", 0), ("c", "e", 1)], "trials")
    path = file([*((*row[:2], row[3]) for row in TRIALS), ("x", "y", 0.5)])
    scores = read_scores(path, Reading(key=key))
    assert_trials(scores)
    assert "2 of the trials in trials have no score" in scores.notes[0] and "such as c d" in scores.notes[0]
    assert "1 of the scores in scores.txt have no trial" in scores.notes[1]
    for text, message in (("p q 1\np r 0", "No trial of"), ("x y 1\nx y 0", "x y with both labels")):
        with pytest.raises(InputError, match=message):
            read_scores(path, Reading(key=file(text, "trials")))


def test_scores_without_ids_join_by_order(file, tmp_path):
    values, labels = np.float32([row[3] for row in TRIALS]), [row[2] for row in TRIALS]
    np.save(tmp_path / "s.npy", values[:, None])
    np.save(tmp_path / "labels.npy", labels)
    np.savez(tmp_path / "both.npz", scores=values, labels=np.int8(labels))
    keys = (
        file([row[:3] for row in rows()], "trials"),
        file([row[2:3] for row in rows()], "y"),
        tmp_path / "labels.npy",
    )
    for path in (tmp_path / "s.npy", file([row[3:] for row in TRIALS])):
        for key in keys:
            assert_trials(read_scores(path, Reading(key=key)))
        with pytest.raises(InputError, match=r"5 scores without ids, and .* has 4 trials"):
            read_scores(path, Reading(key=file([row[:3] for row in rows()[1:]], "short")))
        with pytest.raises(ChoiceNeeded, match="--key"):
            read_scores(path)
    assert_trials(read_scores(tmp_path / "both.npz"))
    np.save(tmp_path / "s.npy", np.array([{}]))
    with pytest.raises(InputError, match="pickled"):
        read_scores(tmp_path / "s.npy")


@pytest.mark.parametrize("names", ["qrs tuv", "123 123"])
def test_pyeers_cmc_files(file, names):
    queries, templates = names.split()
    table = [[0.9, 0.1, 0.2], [0.8, 0.7, 0.1], [0.3, 0.2, 0.4]]
    path = file([(q, t, table[m][n]) for m, q in enumerate(queries) for n, t in enumerate(templates)])
    scores = read_scores(path, Reading(key=file(list(zip(queries, templates, strict=True)), "true.txt")))
    assert cmc(scores).identified.tolist() == [2, 3, 3] and "true pairs" in scores.notes[0]


def test_a_matrix_with_its_labels(file, tmp_path):
    table, probes, enrolled = np.arange(12).reshape(4, 3) + 0.5, "aabc", "abc"
    np.save(tmp_path / "m.npy", table)
    np.save(tmp_path / "mask.npy", mask := np.array([[p == e for e in enrolled] for p in probes]))
    np.savez(tmp_path / "m.npz", scores=table, row_labels=list(probes), column_labels=list(enrolled))
    apart = Reading(
        row_labels=file("\n".join(probes), "rows"), column_labels=file("\n".join(enrolled), "columns")
    )
    named = [(p, *row) for p, row in zip(probes, table, strict=True)]
    for path, reading in (
        (file([("", *enrolled), *named], "pandas.csv", ","), Reading()),
        (file([("probe", *enrolled), *named], "corner.csv", ";"), Reading()),
        (file([enrolled, *named], "r.txt"), Reading()),
        (file(table, "bare.txt"), apart),
        (tmp_path / "m.npy", apart),
        (tmp_path / "m.npy", Reading(key=tmp_path / "mask.npy")),
        (tmp_path / "m.npz", Reading()),
    ):
        scores = read_scores(path, reading)
        assert scores.scores.tolist() == table.ravel().tolist() and (scores.genuine == mask.ravel()).all()
        assert cmc(scores).identified.tolist() == [1, 2, 4] and "4 probes by 3 enrolled" in scores.notes[0]
    with pytest.raises(ChoiceNeeded, match="--row-labels"):
        read_scores(tmp_path / "m.npy")
    with pytest.raises(InputError, match="4 rows and 3 columns, for 4 and 4 labels"):
        read_scores(tmp_path / "m.npy", Reading(row_labels=apart.row_labels))


@pytest.mark.parametrize(("noise", "trials"), [(0, 45), (0.01, 90)])
def test_a_set_against_itself_loses_its_diagonal(file, noise, trials):
    random = np.random.default_rng(0)
    vectors = random.normal(size=(10, 30))
    path = file(np.corrcoef(vectors) + noise * random.random((10, 10)))
    scores = read_scores(path, Reading(key=file("\n".join("aabbccddee"), "labels")))
    assert (len(scores), scores.genuine.sum()) == (trials, trials // 9) and scores.scores.max() < 0.9


def test_a_histogram_of_impostors(file):
    paths = file("2\n3\n3", "genuine.txt"), file("5\n0\n2\n0", "impostor.txt")
    assert "--histogram" in read_score_pair(*paths).notes[0]
    scores = read_score_pair(*paths, Reading(histogram=True))
    assert scores.split()[0].tolist() == [0] * 5 + [2] * 2 and len(scores.notes) == 1
    assert len(read_score_pair(paths[0], file("0\n1\n" * 20, "other.txt")).notes) == 1
    with pytest.raises(InputError, match="not a histogram"):
        read_score_pair(paths[0], file("0.5", "other.txt"), Reading(histogram=True))


@pytest.mark.parametrize("encoding", ["utf-8", "cp1252", "utf-16", "utf-16-le", "utf-16-be"])
def test_an_accent_far_into_a_large_file_sets_its_encoding(file, encoding):
    path = file("")
    path.write_bytes(("a b x 0.5\n" * 120_000 + "Zoë Zoë x 1\n" + "a b x 0.5\n" * 40).encode(encoding))
    assert read_scores(path).columns[CLAIMED][120_000] == "Zoë"


@pytest.mark.parametrize(
    ("encoding", "names"),
    [
        ("cp1250", ["Dvořák", "Smith"]),
        ("cp1250", ["Łukasz", "Wałęsa"]),
        ("cp1251", ["Иванов", "Петров"]),
        ("cp1252", ["Müller", "Søren"]),
        ("cp1252", ["Hélène", "Muñoz", "João"]),
        ("cp1254", ["Öztürk", "Yılmaz", "Doğan", "Şahin"]),
        ("cp1257", ["Bērziņš", "Kalniņš"]),
        ("mac_roman", ["Müller", "Søren"]),
        ("gbk", ["王伟", "李娜"]),
        ("utf-8", ["é", "b"]),
    ],
)
def test_names_keep_their_letters_and_a_code_page_is_named(file, encoding, names):
    path = file("")
    text = "claimed_id,real_id,score\n" + "".join(f"{a},{b},0.{a == b:d}\n" for a in names for b in names)
    path.write_bytes(text.encode(encoding))
    scores = read_scores(path)
    assert scores.columns[CLAIMED].labels.tolist() == names
    assert ("is not in UTF-8, and was read as" in scores.notes[0]) == (encoding != "utf-8")


def test_lists_of_pictures_are_no_scores(file):
    assert is_database(file("a/1.jpg a/2.jpg 1\na/1.jpg b/1.jpg 0")) and is_database(
        file("path,person\nx.jpg,a")
    )
    assert not is_database(file("a/1.jpg a/2.jpg 1 35\na/1.jpg b/1.jpg 0 7"))
    assert not is_database(file("file,label,sim\nx.jpg,1,0.5\ny.jpg,0,0.1"))


@pytest.mark.parametrize(
    ("name", "key", "column"),
    [
        *(
            (name, None, "")
            for name in ("label-then-score.txt", "score-then-label.txt", "label-first.txt", "yes-no.csv")
        ),
        ("unlabelled.txt", "trials", ""),
        ("in-key-order.npy", "trials", ""),
        ("two-measures.csv", None, "cosine"),
    ],
)
def test_the_files_that_users_brought(shared_data, name, key, column):
    folder = shared_data / "inputs" / "scores"
    (result,) = open_results(
        [folder / name], Pairing.IN_TURN, readings=[Reading(column, key=key and folder / key)]
    )
    trials = verification.Trials.of(*result.groups["dev"].split())
    assert (len(trials.genuine), len(trials.impostor)) == (20, 80)
    assert (verification.eer(trials), verification.cllr(trials)) == pytest.approx((0.15, 0.5203), abs=5e-5)


MATRIX = ",a,b,c\na,3.5,1.5,0.5\nb,0.5,2.5,1.5\nb,1.5,3.5,0.5\nc,0.5,0.5,2.5\n"


@pytest.mark.parametrize(
    "text", [f"Cosine scores\n\nJune,,,\n{MATRIX}", f"sep=,\n{MATRIX}", MATRIX.replace("\n", ",\n")]
)
def test_a_matrix_as_a_spreadsheet_saves_it(tmp_path, text):
    (tmp_path / "m.csv").write_text(text)
    scores = read_scores(tmp_path / "m.csv")
    assert len(scores) == 12 and scores.split()[1].tolist() == [3.5, 2.5, 3.5, 2.5]


def test_a_matrix_names_a_damaged_cell_and_rows_of_nobody_enrolled(tmp_path):
    (tmp_path / "m.csv").write_text(MATRIX.replace("3.5", "#DIV/0!", 1))
    with pytest.raises(InputError, match=r"line 2: the score '#DIV/0!'"):
        read_scores(tmp_path / "m.csv")
    (tmp_path / "m.csv").write_text(f"{MATRIX}Total,6,8,5\n")
    with pytest.raises(InputError, match="row Total"):
        read_scores(tmp_path / "m.csv")
    (tmp_path / "m.csv").write_text(f"{MATRIX}d,6,8,5\n")
    assert (
        "rows whose label is in no column: 1, the last being d" in read_scores(tmp_path / "m.csv").notes[-1]
    )


@pytest.mark.parametrize("label", ["", "n/a", "#DIV/0!"])
def test_a_first_pair_without_a_label_does_not_pass_for_the_header(file, label):
    key = file([HEADER[:3], ("x.wav", "y.wav", label), *(row[:3] for row in rows())], "trials", ",")
    with pytest.raises(InputError, match="line 2"):
        read_scores(file([(*row[:2], row[3]) for row in TRIALS]), Reading(key=key))
