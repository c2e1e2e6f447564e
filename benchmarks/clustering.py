"""Grouping: pairwise F1 on four databases, and the time for 500 faces from their features.

The peer is SciPy's average linkage on the same calibrated ratios, cut where their mean falls to 0.
"""

import time
from pathlib import Path

import numpy as np
from report import Result, argument_parser, show
from scipy.cluster.hierarchy import fcluster, linkage
from scipy.spatial.distance import squareform

from engine.acquisition.cached import acquire
from engine.files.databases import samples
from engine.files.databases.shipped import shipped_protocol
from engine.progress import silent
from engine.recognition.clustering.partition import cluster_faces
from engine.recognition.clustering.ratios import album_ratios
from engine.systems.registry import DEFAULT_SYSTEM, load_system

SETS = {
    "the first ten dev people": samples.DEV_PEOPLE[:10],
    "the other ten dev people": samples.DEV_PEOPLE[10:],
    "the twenty training people (development)": samples.TRAINING_PEOPLE,
}


def pairwise_f1(labels, people):
    first, second = np.triu_indices(len(people), 1)
    found, true = labels[first] == labels[second], people[first] == people[second]
    return 2 * (found & true).sum() / (found.sum() + true.sum())


def our_labels(system, features):
    labels = np.empty(len(features), int)
    for label, group in enumerate(cluster_faces(system, features).groups):
        labels[list(group)] = label
    return labels


def peer_labels(system, features):
    pairs = album_ratios(system, features, "auto", silent).pairs
    return fcluster(
        linkage(squareform(pairs.max() - pairs, checks=False), "average"), pairs.max(), "distance"
    )


def albums(arguments):
    """Yields (title, paths). A picture's folder names its person."""
    folder = samples.sample_folder()
    for title, names in SETS.items():
        yield f"AT&T, {title}", [path for name in names for path in samples.sample_pictures(folder, name)]
    if arguments.london:
        neutral, smiling = (sorted(arguments.london.glob(f"*/{name}.*")) for name in ("neutral", "smiling"))
        yield "London's first ten people", neutral[:10] + smiling[:10]
        yield "the same with the other 92 neutral pictures", neutral + smiling[:10]
    for name, root in (("georgia-tech", arguments.georgia_tech), ("lfw-days", arguments.lfw)):
        for group, listed in shipped_protocol(name, root).groups.items() if root else ():
            yield f"{name} {group}", [each.path for each in listed.samples]


def main():
    parser = argument_parser(__doc__)
    parser.add_argument("--system", default=DEFAULT_SYSTEM)
    parser.add_argument("--london", type=Path, help="the London set, with a folder per person")
    parser.add_argument("--georgia-tech", type=Path, help="Georgia Tech's folder of people")
    parser.add_argument("--lfw", type=Path, help="LFW's folder of people")
    arguments = parser.parse_args()
    system, results, every_face = load_system(arguments.system), [], []
    for title, paths in albums(arguments):
        faces = list(acquire(paths))
        found = np.array([face is not None for face in faces])
        every_face += filter(None, faces) if title.startswith("AT&T") else ()
        features = np.array([system.describe(face) for face in filter(None, faces)])
        people, scores = np.array([path.parent.name for path in paths]), []
        for method in (peer_labels, our_labels):
            labels = -1 - np.arange(len(faces))  # a picture without a face stays alone
            labels[found] = method(system, features)
            scores.append(pairwise_f1(labels, people))
        counts = f"{len(set(labels))} groups for {len(set(people))} people, {(~found).sum()} without a face"
        results.append(
            Result(f"Pairwise F1, {title} ({counts})", scores[1], "", "average linkage", scores[0])
        )

    mirrored = [face.mirrored() for face in every_face[: 500 - len(every_face)]]
    features = np.array([system.describe(face) for face in every_face + mirrored])
    start = time.perf_counter()
    cluster_faces(system, features)
    results.append(Result("500 faces (AT&T's, and some mirrored)", time.perf_counter() - start, "s"))
    show(results, arguments.json)


if __name__ == "__main__":
    main()
