from itertools import combinations

import pytest

from engine.errors import InputError
from engine.evaluation.running.scoring import unscored
from engine.files.databases.reading import Arrangement, open_database


def touched(folder, names):
    for name in names:
        (folder / name).parent.mkdir(exist_ok=True)
        (folder / name).touch()
    return folder


def arranged(path, **how):
    return open_database(path, arrangement=Arrangement(**how))


def sizes(protocol):
    parts = [protocol.train, *(group.samples for group in protocol.groups.values())]
    return [len({picture.subject for picture in part}) for part in parts]


@pytest.fixture
def folder(tmp_path):
    return touched(tmp_path, [f"p{person}/{n}.png" for person in range(11) for n in range(4)])


@pytest.mark.parametrize(
    ("split", "expected"),
    [
        ("", [7, 2, 2]),
        ("everybody", [0, 5, 6]),
        ("dev", [0, 11]),
        ("20/40/40", [3, 4, 4]),
        ("0/99/1", [0, 9, 2]),
    ],
)
def test_a_split_is_chosen(folder, split, expected):
    assert sizes(arranged(folder, split=split)) == expected


@pytest.mark.parametrize("split", ["half", "50/50", "50/0/50", "60/30/30"])
def test_what_is_no_split_is_refused(folder, split):
    with pytest.raises(InputError, match="is not a split"):
        arranged(folder, split=split)


def test_enrolment_leaves_a_probe(folder):
    counts = [arranged(folder, split="dev", enrol=n).groups["dev"].trial_counts()[1] for n in (1, None, 9)]
    assert counts == [33, 22, 11]


def test_all_pairs_are_each_compared_once(folder):
    protocol = arranged(folder, split="dev", all_pairs=True)
    group = protocol.groups["dev"]
    assert sorted(zip(*group.trial_places(), strict=True)) == list(combinations(range(44), 2))
    assert group.trial_counts() == (946 - 66, 66) and protocol.check() == []


@pytest.mark.parametrize(
    "pattern", ["{subject}_{light:3}_{n:d}.jpg", "{person}_{light:3}_?", r"(?P<subject>.+)_(?P<light>...)_\d"]
)
def test_a_flat_folder_is_read_by_its_names(tmp_path, pattern):
    names = [f"{who}_{light}_1.JPG" for who in ("Ann_Lee", "Bo") for light in ("dim", "sun")]
    protocol = arranged(touched(tmp_path, [*names, "logo.png"]), pattern=pattern)
    probes = protocol.groups["dev"].probes
    assert [(each.subject, each.metadata["light"]) for each in probes] == [("Ann_Lee", "sun"), ("Bo", "sun")]
    assert "logo.png" in protocol.notes[-1]


@pytest.mark.parametrize(
    ("pattern", "message"),
    [
        ("{subject}_*", "may show Ann or Ann_Lee"),
        ("{who}_*", "Put {subject}"),
        ("{subject}-*", "It has Ann_Lee_1.jpg"),
        ("{subject}{subject}", "is not a valid pattern"),
        ("", "--pattern"),
    ],
)
def test_a_pattern_never_guesses(tmp_path, pattern, message):
    with pytest.raises(InputError, match=message):
        arranged(touched(tmp_path, ["Ann_Lee_1.jpg"]), pattern=pattern)


def test_a_table_of_pictures_is_a_database(folder):
    part = ["Train"] * 5 + ["val"] * 3 + ["test"] * 3
    rows = [f"{4 * p + n};p{p}\\{n};P{p};{'fm'[p % 2]};{part[p]}" for p in range(11) for n in range(4)]
    (table := folder / "faces.csv").write_text("\n".join([";File Name;Person;Gender;Set", *rows]))
    protocol = arranged(table)
    assert sizes(protocol) == [5, 3, 3] and protocol.check(training=True) == []
    assert protocol.groups["dev"].probes[0].metadata == {"gender": "m", "set": "val"}
    assert sizes(arranged(table, split="everybody")) == [0, 5, 6]
    table.write_text("file,id,name\np0/0,1,Ann\n")
    with pytest.raises(InputError, match=r"id and name\. Call the one that is meant subject_id"):
        arranged(table)


def test_metadata_joins_by_person_or_by_picture(folder):
    def probes(text):
        (folder / "about.csv").write_text(text)
        protocol = arranged(folder, split="dev", metadata=folder / "about.csv")
        return [each.metadata["age"] for each in protocol.groups["dev"].probes[:3]], protocol.notes[-1]

    ages, note = probes("subject,age\np0,30\n")
    assert ages == ["30", "30", "unknown"] and "no row for p1, p2, p3 and 7 more" in note
    assert probes("path,age\n./p0/3.jpg,31\np1/2,50\n")[0] == ["unknown", "31", "50"]
    with pytest.raises(InputError, match="describes none"):
        probes("subject,age\nq,30\n")


PAIRS = [
    ("p0/0.png", "p0/1.png", 1),
    ("p0/1.png", "p0/2", 1),
    ("p0/0.png", "p1/0.png", 0),
    ("p1/0.png", "p1/1.png", 1),
]


@pytest.mark.parametrize(
    "text",
    [
        "".join(f"{a} {b} {same}\n" for a, b, same in PAIRS),
        "".join(f"{same}\t{a}\t{b}\n" for a, b, same in PAIRS),
        "file_x,file_y,Decision\n" + "".join(f"{a},{b},{['No', 'Yes'][same]}\n" for a, b, same in PAIRS),
    ],
)
def test_a_list_of_pairs_is_a_database(folder, text):
    (folder / "list.txt").write_text(text)
    protocol = open_database(folder / "list.txt")
    assert protocol.check() == [] and sizes(protocol) == [0, 2]
    assert unscored(protocol.groups["dev"]).genuine.tolist() == [True, True, False, True]


def test_the_labels_of_pairs_hold_where_they_contradict_each_other(folder):
    rows = [*PAIRS, ("p0/0.png", "p0/2", 0)]
    lines = [f"{a},{b},{same},{fold}\n" for fold in (1, 2) for a, b, same in rows]
    (folder / "list.csv").write_text("".join(["a,b,same,fold\n", *lines]))
    protocol = open_database(folder / "list.csv")
    assert [group.trial_counts() for group in protocol.groups.values()] == [(2, 3), (2, 3)]
    assert not unscored(protocol.groups["eval"]).genuine[-1] and "p0/0.png p0/2" in protocol.notes[-1]


def test_the_guessed_code_pages_of_a_list_and_of_metadata_are_named(tmp_path):
    people = ["Dvořák", "Růžička", "Smith"]
    rows = "".join(f"{place}-{n}.jpg;{name}\n" for place, name in enumerate(people) for n in (1, 2))
    (tmp_path / "list.csv").write_text(f"path;subject_id\n{rows}", "cp1250")
    towns = "".join(f"{place}-{n}.jpg;Besançon\n" for place in range(3) for n in (1, 2))
    (tmp_path / "towns.csv").write_text(f"path;town\n{towns}", "cp1252")
    protocol = open_database(tmp_path / "list.csv", None, 0, Arrangement(metadata=tmp_path / "towns.csv"))
    samples = [each for group in protocol.groups.values() for each in group.samples]
    assert {(each.subject, each.metadata["town"]) for each in samples} == {(p, "Besançon") for p in people}
    guesses = [note for note in protocol.notes if "not in UTF-8" in note]
    assert [note.split()[1] for note in guesses] == ["list.csv", "towns.csv"]
    assert "Windows-1250" in guesses[0]
