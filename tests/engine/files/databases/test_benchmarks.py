"""Today's benchmarks, in the files that they come in."""

import os
import pickle
from contextlib import suppress

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.model_selection import KFold

import engine
from engine import Arrangement, InputError, Plan, Reading
from engine.evaluation.measures.groups import group_by
from engine.evaluation.results.analysis import analyse
from engine.evaluation.results.opening import is_database
from engine.evaluation.running.scoring import unscored
from engine.files.databases.reading import open_database

# Two folds, each of two genuine pairs and then two impostor pairs: (person, picture) twice.
PAIRS = [
    pair
    for a, b in ("ab", "cd")
    for pair in (((a, 1), (a, 2)), ((b, 1), (b, 2)), ((a, 1), (b, 2)), ((b, 1), (a, 2)))
]
FOLDS = list("11112222")


def write(path, rows, separator=" "):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text("".join(separator.join(map(str, row)) + "\n" for row in rows), encoding="utf-8")
    return path


def touch(folder, name):
    for person, number in {side for pair in PAIRS for side in pair}:
        write(folder / name.format(person, number), [])


def assert_pairs(protocol, name, folds=FOLDS, order=range(8)):
    assert protocol.check() == [] and list(protocol.groups) == ["dev"]
    group = protocol.groups["dev"]
    pictures = [
        (group.enrolled[one].samples[0], group.probes[other].samples[0]) for one, other in group.pairs
    ]
    for place, row in enumerate(order):
        (one, other), sides = pictures[place], PAIRS[row]
        assert all(
            each.path.match(name.format(*side)) for each, side in zip((one, other), sides, strict=True)
        )
        assert (one.subject == other.subject) == (sides[0][0] == sides[1][0])
    assert group.trial_counts() == (4, 4) and list(group.pair_metadata["fold"]) == [
        folds[row] for row in order
    ]


def lfw_rows():
    return [(a, m, n) if a == b else (a, m, b, n) for (a, m), (b, n) in PAIRS]


@pytest.mark.parametrize("separator", ["\t", " ", ",", ", ", ";"])
def test_rfw_one_list_or_all(tmp_path, separator):
    for race in ("African", "Asian"):
        touch(tmp_path / "test/data" / race, "{0}/{0}_{1:04}.jpg")
        listed = write(tmp_path / f"test/txts/{race}/{race}_pairs.txt", lfw_rows(), separator)
    for root in (None, tmp_path / "test", tmp_path / "test/data/Asian"):
        assert_pairs(open_database(listed, root), "Asian/{0}/{0}_{1:04}.jpg")
    whole = open_database(tmp_path)
    assert whole.check() == [] and "8 people, 8 genuine and 8 impostor trials in 2 folds" in whole.summary()
    assert whole.groups["dev"].pair_metadata["race"] == ("African",) * 8 + ("Asian",) * 8 and is_database(
        listed
    )


def test_a_column_of_the_pair_keeps_people_who_stand_on_one_side_alone(tmp_path):
    for race in ("African", "Asian"):
        write(tmp_path / f"txts/{race}/{race}_pairs.txt", [*lfw_rows(), ("e", 1, 2), ("f", 1, "g", 1)])
    trials = unscored(open_database(tmp_path).groups["dev"])
    assert [len(places) for places in group_by(trials, "race").places.values()] == [10, 10]
    assert sum(map(len, group_by(trials, "fold").places.values())) == 20


def test_calfw_numbers_its_folds_and_cplfw_does_not(tmp_path):
    touch(tmp_path / "aligned images", "{}_{:04}.jpg")
    order = [0, 1, 4, 5, 2, 3, 6, 7]

    def listed(rows, number):
        lines = [("{}_{:04}.jpg".format(*side), number(n) * (n % 4 < 2)) for n in rows for side in PAIRS[n]]
        return write(tmp_path / "list.txt", lines)

    assert_pairs(open_database(listed(order, lambda n: 1 + n // 4)), "{}_{:04}.jpg", order=order)
    assert_pairs(open_database(listed(range(8), lambda n: 1)), "{}_{:04}.jpg")
    sorted_by_kind = open_database(listed(order * 5, lambda n: 1)).groups["dev"]
    assert len(set(zip(sorted_by_kind.labels, sorted_by_kind.pair_metadata["fold"], strict=True))) == 10
    assert is_database(tmp_path / "list.txt")


@pytest.mark.parametrize(
    ("rows", "words"),
    [
        ([("a.jpg", 1), ("b.jpg", 0)], "line 2: a pair is two lines"),
        ([("a.jpg", 1), ("b.jpg", 1), ("c.jpg", 0)], "line 3: a pair is two lines"),
        ([(f"{n}.jpg", n // 2) for n in range(8)], "add the header path,subject_id"),
        ([*lfw_rows()[:5], ("c", 1), *lfw_rows()[6:]], "line 6: a row has the form"),
        ([("a", "x", 2), *lfw_rows()], "line 1: a row has the form"),
    ],
)
def test_a_damaged_list_is_refused_by_its_line(tmp_path, rows, words):
    with pytest.raises(InputError, match=words):
        open_database(write(tmp_path / "list.txt", rows))


def test_cfp_takes_its_second_numbers_from_the_profiles(tmp_path):
    numbers = {side: n for n, side in enumerate(sorted({side for pair in PAIRS for side in pair}), 1)}
    for view, name in (("F", "frontal"), ("P", "profile")):
        touch(tmp_path / "Data/Images", f"{{}}/{name}/{{:02}}.jpg")
        rows = [(n, f"../Data/Images/{who}/{name}/{picture:02}.jpg") for (who, picture), n in numbers.items()]
        write(tmp_path / f"Protocol/Pair_list_{view}.txt", rows)
        for place, file in enumerate(("01/same", "01/diff", "02/same", "02/diff")):
            pairs = [map(numbers.get, pair) for pair in PAIRS[2 * place : 2 * place + 2]]
            write(tmp_path / f"Protocol/Split/F{view}/{file}.txt", pairs, ",")
    assert_pairs(open_database(tmp_path / "Protocol/Split/FF"), "{}/frontal/{:02}.jpg")
    crossed = open_database(tmp_path / "Protocol/Split/FP", tmp_path / "Data/Images")
    assert_pairs(crossed, "{}/*/{:02}.jpg")
    assert {each.samples[0].path.parent.name for each in crossed.groups["dev"].probes} == {"profile"}
    with pytest.raises(InputError, match=r"two protocols.*FF or .*FP"):
        open_database(tmp_path)
    write(tmp_path / "Protocol/Split/FF/02/same.txt", [])
    with pytest.raises(InputError, match=r"02 has 0 pairs in same\.txt and 2 in diff\.txt"):
        open_database(tmp_path / "Protocol/Split/FF")


def test_bfw_names_its_people_and_its_scores_are_no_pictures(tmp_path):
    touch(tmp_path, "{}{}.jpg")
    header = ("fold", "p1", "p2", "label", "id1", "id2", "net_a", "net_b", "a1", "a2")
    rows = [
        (fold, f"{a}{m}.jpg", f"{b}{n}.jpg", int(a == b), a, b, 0.1 + row / 9, 0.7 - row / 11, "X", "X")
        for row, (fold, ((a, m), (b, n))) in enumerate(zip(FOLDS, PAIRS, strict=True))
    ]
    protocol = open_database(write(tmp_path / "bfw.csv", [header, *rows], ","))
    assert protocol.check() == [] and "eval: 2 people, 2 genuine and 2 impostor" in protocol.summary()


def packed(pictures=lambda picture: picture, labels=list):
    encoded = [pictures(f"{person}{number}".encode()) for pair in PAIRS * 3 for person, number in pair]
    return encoded, labels([one[0] == other[0] for one, other in PAIRS * 3])


@pytest.mark.parametrize("protocol", range(pickle.HIGHEST_PROTOCOL + 1))
@pytest.mark.parametrize(
    "content",
    [
        packed(),
        packed(bytearray, lambda labels: list(np.array(labels))),
        packed(
            lambda picture: np.frombuffer(picture, np.uint8)[:, None].copy(),
            lambda labels: np.array(labels, ">i4"),
        ),
    ],
    ids=["bytes", "scalars", "arrays"],
)
def test_a_pack_in_every_form_of_pickle(tmp_path, protocol, content):
    (tmp_path / "lfw.bin").write_bytes(pickle.dumps(content, protocol))
    group = open_database(tmp_path / "lfw.bin").groups["dev"]
    found = [
        side[at].samples[0].path.read_bytes()
        for pair in group.pairs
        for side, at in zip((group.enrolled, group.probes), pair, strict=True)
    ]
    assert (found, list(group.labels)) == packed() and len({each.subject for each in group.samples}) == 4
    folds = [str(fold) for fold, (_, rows) in enumerate(KFold(10).split(range(24)), 1) for _ in rows]
    assert list(group.pair_metadata["fold"]) == folds


def test_a_pack_runs_nothing(tmp_path):
    class Folder:
        def __reduce__(self):
            return os.mkdir, (str(tmp_path / "made"),)

    for content, words in (
        (([Folder()], [True]), "asks for .*mkdir"),
        (([b"a"], [True]), "1 pictures and 1 labels"),
    ):
        (tmp_path / "a.bin").write_bytes(pickle.dumps(content))
        with pytest.raises(InputError, match=words):
            open_database(tmp_path / "a.bin")
    assert not (tmp_path / "made").exists()


@given(st.integers(0, 300), st.binary(max_size=3))
def test_a_damaged_pack_gives_pairs_or_a_message(tmp_path_factory, place, damage):
    path, content = tmp_path_factory.getbasetemp() / "a.bin", pickle.dumps(packed(), 4)
    path.write_bytes(content[:place] + damage + content[place + 1 :])
    with suppress(InputError):
        assert sum(open_database(path).groups["dev"].trial_counts()) > 0


def test_fold_accuracy_of_an_annotation_list_from_vectors_or_scores_in_its_order(tmp_path):
    random = np.random.default_rng(0)
    same = random.random(203) < 0.5
    vectors = random.normal(size=(203, 2, 8))
    vectors[same, 1] += 1.5 * vectors[same, 0]
    listed = write(
        tmp_path / "calfw_ann.txt",
        [(int(s), f"f/{2 * n}.bmp", f"f/{2 * n + 1}.bmp") for n, s in enumerate(same)],
    )
    cosines = np.vecdot(*(vectors / np.linalg.norm(vectors, axis=2, keepdims=True)).transpose(1, 0, 2))
    accuracies = []
    for others, own in KFold(10).split(same):
        ordered = np.sort(cosines[others])[::-1]
        best = max((ordered[1:] + ordered[:-1]) / 2, key=lambda at: ((cosines >= at) == same)[others].sum())
        accuracies.append(((cosines >= best) == same)[own].mean())
    np.save(tmp_path / "mine.npy", vectors.reshape(-1, 8))
    np.save(tmp_path / "scores.npy", cosines)
    for (result,) in (
        engine.evaluate(Plan(listed, systems=(), embeddings=tmp_path / "mine.npy")),
        engine.open_results([tmp_path / "scores.npy"], readings=[Reading(key=listed)]),
    ):
        folds = analyse(result).folds
        assert (folds.mean, folds.standard_deviation) == pytest.approx(
            (np.mean(accuracies), np.std(accuracies))
        )


@pytest.mark.parametrize("words", [("0.0", "1.0"), ("False", "True"), ("-1", "1e0")])
@pytest.mark.parametrize("step", [1, -1])
def test_an_annotation_list_has_its_folds_however_it_is_labelled(tmp_path, words, step):
    rows = [(words[n % 2], f"{n}a.bmp", f"{n}b.bmp")[::step] for n in range(20)]
    group = open_database(write(tmp_path / "lfw_ann.txt", rows)).groups["dev"]
    assert list(group.pair_metadata["fold"]) == [str(1 + n // 2) for n in range(20)]


def test_scores_of_a_neural_network_are_no_annotation_list(tmp_path):
    assert not is_database(
        write(tmp_path / "scores_ann.txt", [(1, "a.jpg", "b.jpg", 0.5), (0, "a.jpg", "c.jpg", 0.25)])
    )


def test_ijb_averages_each_medium_first(tmp_path):
    random = np.random.default_rng(1)
    members = [(f"{n}.jpg", 10 + n % 6, 100 + n % 6 + 6 * (n % 5 == 0)) for n in range(60)]
    pairs = [(one, other, int(other == one + 3)) for one in (10, 11, 12) for other in (15, 13, 14)]
    write(tmp_path / "IJBC/meta/ijbc_face_tid_mid.txt", members)
    labels = write(tmp_path / "IJBC/meta/ijbc_template_pair_label.txt", pairs)
    vectors = random.normal(size=(60, 5))
    np.savez(tmp_path / "net.npz", paths=[f"loose_crop/{row[0]}" for row in members], vectors=vectors)
    unit, (_, templates, media) = (
        vectors / np.linalg.norm(vectors, axis=1, keepdims=True),
        np.array(members).T,
    )

    def pooled(template):
        total = sum(unit[media == medium].mean(axis=0) for medium in set(media[templates == str(template)]))
        return total / np.linalg.norm(total)

    for database in (tmp_path / "IJBC", labels):
        (result,) = engine.evaluate(Plan(database, systems=(), embeddings=tmp_path / "net.npz"))
        scores = result.groups["dev"]
        assert scores.scores == pytest.approx([pooled(one) @ pooled(other) for one, other, _ in pairs])
        assert scores.genuine.tolist() == [row[2] for row in pairs] and result.record["Benchmark"] == "IJB"
    write(labels, [*pairs, (10, 99, 0)])
    with pytest.raises(InputError, match="line 10: template 99 is not in"):
        open_database(labels)
    write(labels, [("#REF!", 15, 0), *pairs])
    with pytest.raises(InputError, match="line 1: this is not a row"):
        open_database(labels)


@pytest.mark.parametrize("first", [("0.jpg", 10), ("0.jpg", "#REF!", 100), ("0.jpg", 10, "n/a")])
def test_a_damaged_member_of_ijb_is_neither_a_title_nor_a_template(tmp_path, first):
    write(tmp_path / "ijbc_face_tid_mid.txt", [first, *((f"{n}.jpg", 10 + n % 2, n) for n in range(1, 20))])
    write(tmp_path / "ijbc_template_pair_label.txt", [(10, 11, 0), (10, 10, 1)])
    with pytest.raises(InputError, match="line 1: a row has a file"):
        open_database(tmp_path)


def test_a_media_column_counts_a_video_once_for_every_kind_of_system(tmp_path, att_faces):
    header = ("path", "subject_id", "template_id", "media_id")
    write(tmp_path / "p/dev/for_probing.csv", [header, ("s3/5", "s3", 1, 1), ("s4/5", "s4", 2, 2)], ",")
    keys = [f"s{person}/{n}" for person in (3, 4) for n in (1, 2, 5)]
    np.savez(tmp_path / "net.npz", paths=keys, vectors=np.random.default_rng(0).normal(size=(6, 4)))

    def scores(*media):
        rows = [("s3/1", "s3", "t", "still"), *(("s3/2", "s3", "t", medium) for medium in media)]
        write(tmp_path / "p/dev/for_enrolling.csv", [header, *rows], ",")
        plan = Plan(
            tmp_path / "p",
            ["eigenfaces"],
            att_faces,
            engine.Localisation("aligned"),
            embeddings=tmp_path / "net.npz",
        )
        return np.array([each.groups["dev"].scores for each in engine.evaluate(plan)])

    once = scores("video")
    assert scores("video", "Video", "video") == pytest.approx(once, rel=1e-4)
    assert (abs(scores("a", "b", "c") - once) > 1e-4).all()


def test_embeddings_train_on_a_list_of_their_own(tmp_path):
    random = np.random.default_rng(2)

    def saved(name, people):
        identities = np.repeat(random.normal(size=(len(people), 12)), 4, axis=0)
        noise = random.normal(size=identities.shape) * np.repeat([0.2, 4], 6)
        paths = [f"{person}/{n}.jpg" for person in people for n in range(4)]
        np.savez(tmp_path / name, paths=paths, vectors=identities + noise)
        return paths

    tested, training = saved("net.npz", range(30)), saved("more.npz", range(100, 200))
    rows = [(a, b, int(a[:-5] == b[:-5])) for a in tested[::4] for b in tested[1::4]]
    listed = write(
        tmp_path / "train.csv", [("path", "subject_id"), *((path, path[:3]) for path in training)], ","
    )
    plain = {
        "database": write(tmp_path / "trials.txt", rows),
        "systems": (),
        "embeddings": tmp_path / "net.npz",
    }
    trained = plain | {"train": True, "arrangement": Arrangement(training=listed)}
    cosine, plda = (
        engine.eer(engine.Trials.of(*engine.evaluate(Plan(**options))[0].groups["dev"].split()))
        for options in (plain, trained | {"train_embeddings": tmp_path / "more.npz"})
    )
    assert plda < cosine / 2
    with pytest.raises(InputError, match="--train-embeddings"):
        engine.evaluate(Plan(**trained))
    write(listed, [("path", "subject_id"), *((path, f"p{n // 4}") for n, path in enumerate(tested))], ",")
    with pytest.raises(InputError, match="both training and test"):
        engine.evaluate(Plan(**trained))


@pytest.mark.parametrize(
    ("name", "root"), [("two-line-pairs.txt", "flat"), ("headless-pairs.txt", "nested"), ("pack.bin", "")]
)
def test_the_files_that_users_brought(shared_data, name, root):
    folder = shared_data / "inputs" / "benchmarks"
    protocol = open_database(folder / name, folder / root)
    assert protocol.check() == [] and protocol.groups["dev"].trial_counts() == (6, 6)
