"""Ids and attributes are compared by one rule, wherever they stand."""

import unicodedata

import pytest
from hypothesis import given
from hypothesis import strategies as st

from engine.errors import InputError
from engine.evaluation.measures.breakdown import breakdown
from engine.evaluation.results.matching import match_trials
from engine.files.databases.reading import Arrangement, open_database
from engine.files.names import first_spellings
from engine.files.scores.choices import Reading
from engine.files.scores.reading import read_scores

NAME = "Ren\xe9 Li"
SPELLINGS = [
    "Rene\u0301 Li",
    "Ren\xe9\xa0Li",
    "Ren\xe9  Li",
    "Ren\xe9Li",
    "Ren\xe9 Li.",
    "Ren\xe9 Li\u200b",
    "REN\xc9 LI",
    "\uff32en\xe9 Li",
]
every_spelling = pytest.mark.parametrize("other", SPELLINGS, ids=ascii)


def saved(folder, name, *rows):
    (folder / name).parent.mkdir(parents=True, exist_ok=True)
    (folder / name).write_text("\n".join(rows) + "\n", encoding="utf-8")
    return folder / name


@given(
    st.text("abéñÅΣς한1", min_size=1, max_size=6), st.sampled_from([" ", "\xa0", "\u202f", "\t", "\u3000"])
)
def test_spaces_form_and_case_mean_nothing_and_letters_do(name, space):
    other = space.join(unicodedata.normalize("NFD", name.upper()))
    spelling = first_spellings([name, other, f"{name}x"])
    assert spelling[other] == name != spelling[f"{name}x"]
    assert set(first_spellings([name, f"\x1b[1m{name}\x1b[0m\0"]).values()) == {name}
    assert len(set(first_spellings(["é", "e"]).values())) == 2


def test_a_sharp_s_is_its_capitals():
    assert set(first_spellings(["Weiß", "WEISS", "WEIẞ"]).values()) == {"Weiß"}


@every_spelling
def test_in_scores_keys_matrices_and_fusion(tmp_path, other):
    header = "bio_ref_subject_id,probe_subject_id,probe_key,score"
    ours = read_scores(
        saved(tmp_path, "a.csv", header, f"{NAME},{other},x,2", f"{NAME},Bo,y,1", f"Bo,{NAME},x,0")
    )
    assert ours.genuine.tolist() == [True, False, False]
    key = saved(tmp_path, "key.csv", "Bo,x,no", f"{other},y,no", f"{NAME},x,yes")
    theirs = read_scores(
        saved(tmp_path, "b.csv", f"{NAME},y,.5", f"{NAME},x,.7", "Bo,x,.1"), Reading(key=key)
    )
    assert theirs.genuine.tolist() == [False, True, False]
    respelled = read_scores(saved(tmp_path, "c.csv", f"{other},y,no,.5", f"{other},x,yes,.7", "Bo,x,no,.1"))
    assert match_trials({"a": ours, "c": respelled}).scores.tolist() == [[2, 0.7], [1, 0.5], [0, 0.1]]
    matrix = read_scores(saved(tmp_path, "m.csv", f",{NAME},Bo", f"{other},0.9,0.1", "Bo,0.2,0.8"))
    assert matrix.split()[1].tolist() == [0.9, 0.8]


@every_spelling
def test_in_lists_and_metadata(tmp_path, other):
    table = saved(
        tmp_path, "t.csv", "path,subject_id", f"1.jpg,{NAME}", f"2.jpg,{other}", "3.jpg,Bo", "4.jpg,Bo"
    )
    about = saved(tmp_path, "about.csv", "subject_id,gender", f"{other},f", f"{NAME},F", "bo,m")
    dev = open_database(table, arrangement=Arrangement(split="dev", metadata=about)).groups["dev"]
    assert dev.trial_counts() == (2, 2) and [each.metadata["gender"] for each in dev.probes] == ["f", "m"]
    header = "path,subject_id,template_id"
    saved(tmp_path, "p/dev/for_enrolling.csv", header, f"1,{NAME},{NAME}", f"5,{NAME},{other}", "3,Bo,Bo")
    saved(tmp_path, "p/dev/for_probing.csv", header, f"2,{other},p2")
    saved(tmp_path, "p/dev/for_matching.csv", "enroll_template_id,probe_template_id", f"{other},P2", "Bo,p2")
    dev = open_database(tmp_path / "p").groups["dev"]
    assert dev.trial_counts() == (1, 1) and len(dev.enrolled[0].samples) == 2


def test_attributes_ignore_case_on_both_sides(tmp_path):
    rows = [
        "a,a,female,FEMALE,2",
        "a,b,Female ,female,1",
        "c,c,male,Male,0",
        "c,d,male,male,0",
        "a,c,female,male,3",
    ]
    header = "bio_ref_subject_id,probe_subject_id,bio_ref_gender,probe_gender,score"
    groups = breakdown(read_scores(saved(tmp_path, "s.csv", header, *rows)), "gender", 0.5)
    assert {name.lower(): (at.genuines, at.impostors) for name, at in groups.items()} == {
        "female": (1, 1),
        "male": (1, 1),
    }


def test_two_people_who_may_differ_in_case_alone_are_refused_by_name(tmp_path):
    with pytest.raises(InputError, match="aB and Ab differ only in letter case"):
        read_scores(saved(tmp_path, "s.txt", "aB aB x 1", "Ab Ab y 1", "aB Ab y 0"))
    rows = ["1/a.jpg,aB", "1/b.jpg,aB", "2/a.jpg,Ab", "2/b.jpg,Ab"]
    with pytest.raises(InputError, match="aB and Ab differ only in letter case"):
        open_database(saved(tmp_path, "t.csv", "path,subject_id", *rows))
    labelled = read_scores(
        saved(tmp_path, "l.csv", "id1,id2,label,score", "aB,aB,1,1", "Ab,Ab,1,1", "aB,Ab,0,0")
    )
    assert len(labelled.columns["bio_ref_subject_id"].labels) == 2


def test_the_list_that_a_user_brought(shared_data):
    table, root = shared_data / "inputs/tables/spelled-twice.csv", shared_data / "london"
    assert "dev: 4 people, 4 genuine" in open_database(table, root, 0, Arrangement(split="dev")).summary()
