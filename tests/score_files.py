"""Two researchers' scores of the same trials, each in a form of their own."""

import csv
from pathlib import Path

import numpy as np


def write_two_systems(folder, people=12, strangers=3, probes=4):
    """`ours-GROUP.csv` is Bob's CSV with a gender. `theirs-GROUP.txt` is Kaldi's form, in another order."""
    for seed, group in enumerate(("dev", "eval")):
        random = np.random.default_rng(seed)
        ours, theirs = ["bio_ref_subject_id,probe_subject_id,probe_key,probe_gender,score"], []
        for person, number, claimed in np.ndindex(people + strangers, probes, people):
            one, other, genuine = f"{group}{claimed}", f"{group}{person}", claimed == person
            first, second = random.normal([2.2 * genuine, 1.8 * genuine])
            ours.append(f"{one},{other},{other}/{number}.jpg,{'fm'[person % 2]},{2 * first - 2:.1f}")
            theirs.append(
                f"{one} {other}/{number}.jpg {second / 10:.3f} {'target' if genuine else 'nontarget'}"
            )
        (folder / f"ours-{group}.csv").write_text("\n".join(ours) + "\n")
        (folder / f"theirs-{group}.txt").write_text("\n".join(random.permutation(theirs)) + "\n")
    return [folder / name for name in ("ours-dev.csv", "ours-eval.csv", "theirs-dev.txt", "theirs-eval.txt")]


def write_two_measures(path, seed=0):
    """A similarity and a distance, so that the file cannot be read without a choice."""
    random, rows = np.random.default_rng(seed), ["enrol,probe,cosine,euclidean,same"]
    for one, other in np.ndindex(8, 8):
        cosine = random.normal(0.3 * (one == other), 0.1)
        rows.append(f"e{one},p{other},{cosine:.4f},{np.sqrt(2 - 2 * cosine):.4f},{one == other}")
    path.write_text("\n".join(rows) + "\n")
    return path


def write_pairs(path, folds=range(1, 5), failing=0.0, seed=0):
    """BFW's form. Impostors of one group score higher, and so do true claims of high quality."""
    random, rows = np.random.default_rng(seed), []
    for fold, number in ((fold, number) for fold in folds for number in range(100)):
        one = 20 * fold + random.integers(20)
        other = one if number % 2 else 20 * fold + (one + random.integers(1, 20)) % 20
        groups, quality = ("XY"[one % 2], "XY"[other % 2]), random.random(2).round(3)
        score = random.normal(
            0.6 * quality.min() + 0.2 if one == other else 0.15 * (groups[0] == groups[1]), 0.1
        )
        pictures = f"{one}/{fold}_{number}a.jpg", f"{other}/{fold}_{number}b.jpg"
        cosine = "" if random.random() < failing else round(score, 4)
        rows.append([fold, *pictures, int(one == other), one, other, cosine, *groups, *quality])
    header = ["fold", "p1", "p2", "label", "id1", "id2", "score", "a1", "a2", "sharp1", "sharp2"]
    with Path(path).open("w", newline="", encoding="utf-8") as file:
        csv.writer(file).writerows([header, *rows])
    return rows


def attack_rows(seed=0):
    """Claimed, presented, probe, attack type and score of twelve people. Some attacks have no score."""
    random, people = np.random.default_rng(seed), [f"p{n}" for n in range(12)]
    rows = [(a, b, f"{b}/{n}", "", 4 * (a == b)) for b in people for n in range(4) for a in people]
    rows += [(a, a, f"print/{a}/{n}", "print", 3.5) for a in people for n in range(5)]
    for n in range(60):  # of one to three contributors, with one or two templates each
        contributors = [people[(n + 5 * step) % 12] for step in range(1 + n % 3)] * (1 + n % 2)
        rows += [(a, a, f"morph/{n}", "morph", 2.5) for a in sorted(contributors)]
    return [
        (*row, np.nan if row[3] and random.random() < 0.1 else round(random.normal(mean), 1))
        for *row, mean in rows
    ]


def write_attacks(path, seed=0):
    lines = (",".join(map(str, row)) + "\n" for row in attack_rows(seed))
    path.write_text(
        "bio_ref_subject_id,probe_subject_id,probe_key,probe_attack_type,score\n" + "".join(lines)
    )
    return path
