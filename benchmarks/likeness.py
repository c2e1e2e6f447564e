"""Does "the person" look like the person? dlib is the judge, on people whom no model trains on.

"The person" is drawn from one picture, and sought among photographs from another time. On the webcam, that is
each person's first frame; the probes are their other clip, or the rest of their only one.
"""

import csv
from pathlib import Path

import cv2
import numpy as np
from beside_peers import open_peer
from cases import Case, largest_face, of_groups
from report import Result, argument_parser, median_seconds, show
from threadpoolctl import threadpool_limits

from engine import Localiser, load_system
from engine.explain.decomposition import decompose, picture_pixels
from engine.explain.enlargement import enlarged as sharply_enlarged
from engine.files.databases.shipped import shipped_protocol
from engine.files.media.video import read_frames
from engine.vision.face import FaceImage
from liv_gui.panels.decompose.scales import Difference
from liv_gui.panels.decompose.views.parts import parts_sheet

OTHER_LIGHT = np.array([0.75, 0.6, 0.45])


class Judged:
    """What dlib sees in some pictures. Each measure is NaN where it finds no face."""

    def __init__(self, peer, pictures):
        self.embeddings = np.full((len(pictures), 128), np.nan)
        self.mouths, self.lightness = np.full((2, len(pictures)), np.nan)
        for row, picture in enumerate(map(enlarged, pictures)):
            if (answer := peer("decision", picture))["points"]:
                points = np.array(answer["points"])
                eyes = np.linalg.norm(points[36] - points[45])
                self.embeddings[row] = answer["embedding"]
                self.mouths[row] = np.linalg.norm(points[48] - points[54]) / eyes
                self.lightness[row] = skin_lightness(picture, points)


def enlarged(picture):
    """dlib finds no face below 80 pixels, nor one without a margin."""
    zoom = max(240 / len(picture), 1)
    picture = cv2.resize(picture, None, fx=zoom, fy=zoom, interpolation=cv2.INTER_CUBIC)
    return np.pad(picture, ((30, 30), (30, 30), (0, 0)), "edge")


def skin_lightness(picture, points):
    """The median L* of the cheeks and the nose between them."""
    skin = np.zeros(picture.shape[:2], np.uint8)
    corners = points[[1, 28, 15, 13, 30, 3]]
    cv2.fillPoly(skin, [np.int32(0.8 * corners + 0.2 * points[29])], 1)
    return np.median(cv2.cvtColor(np.float32(picture / 255), cv2.COLOR_RGB2Lab)[skin > 0, 0])


def webcam_enrolled_from_one_frame(folder):
    """Everyone enrols from their first frame. The probes are their second clip, or else later frames."""
    localiser, enrolled, probes = Localiser.shipped(), {}, []
    for person in sorted(path for path in folder.iterdir() if path.is_dir()):
        first, *others = (
            [largest_face(frame.image, localiser) for frame in read_frames(clip, every=3)]
            for clip in sorted(person.iterdir())
        )
        enrolled[person.name] = first[:1]
        probes += [(person.name, face) for face in (others[0] if others else first[4:])]
    return Case(enrolled, probes)


def person(scorer, face):
    return picture_pixels(decompose(scorer, face).person)


def found_first(peer, case, draw):
    """A probe without a face, or whose drawing has none, is not found."""
    probes = [(who, face) for who, face in case.probes if face]
    known = Judged(peer, [own[0].image for own in case.enrolled.values()])
    drawn = Judged(peer, [draw(face) for _, face in probes])
    distances = np.nan_to_num(np.linalg.norm(drawn.embeddings[:, None] - known.embeddings, axis=2), nan=9)
    nearest = np.array(list(case.enrolled))[distances.argmin(axis=1)]
    right = (nearest == [who for who, _ in probes]) & np.isfinite(drawn.mouths)
    return 100 * right.sum() / len(case.probes)


def in_the_studio(peer, scorer, london, table):
    calm, smiling = [own[0] for own in london.enrolled.values()], [face for _, face in london.probes]
    photographs = [Judged(peer, [face.image for face in own]) for own in (calm, smiling)]
    drawn = [Judged(peer, [person(scorer, face) for face in own]) for own in (calm, smiling)]
    stays, whole = (np.nanmean(after.mouths - before.mouths) for before, after in (drawn, photographs))
    yield Result("share of the smile that stays", stays / whole, "")

    with table.open(encoding="utf-8", newline="") as file:
        ethnicity = {row["face_id"]: row["face_eth"] for row in csv.DictReader(file)}
    groups = np.array([ethnicity[who] for who in [*london.enrolled, *(who for who, _ in london.probes)]])
    true, shown = (np.concatenate([each.lightness for each in both]) for both in (photographs, drawn))
    groups, true, shown = (each[np.isfinite(true + shown)] for each in (groups, true, shown))
    yield Result("skin's L*, slope against the photograph's", np.polyfit(true, shown, 1)[0], "")
    yield Result("skin's L*, root mean square error", np.sqrt(np.mean((shown - true) ** 2)), "")
    for group in np.unique(groups):
        errors = (shown - true)[groups == group]
        yield Result(f"skin's L*, mean error, {group}, {len(errors)} pictures", errors.mean(), "")

    relit = [FaceImage((face.image * OTHER_LIGHT).astype(np.uint8), face.points) for face in smiling]
    moved = [
        np.abs(1.0 * person(scorer, x) - person(scorer, y)).mean()
        for x, y in zip(relit, smiling, strict=True)
    ]
    yield Result("change of the person in dim, warm light", np.mean(moved), "levels")
    with threadpool_limits(1):
        seconds = median_seconds(lambda: parts_sheet(decompose(scorer, relit[0]), Difference(64), ""))
    yield Result("from a face to its sheet of pictures", 1000 * seconds, "ms")


def main():
    parser = argument_parser(__doc__)
    parser.add_argument("data", type=Path, help="holds london, london-people.csv and webcam")
    parser.add_argument("--cfp", type=Path, required=True, help="CFP's Data/Images")
    parser.add_argument(
        "--peer-python", type=Path, required=True, help="the Python of the peers' environment"
    )
    parser.add_argument("--system", default="liv-appearance")
    arguments = parser.parse_args()
    scorer = load_system(arguments.system).scorer
    cases = {
        "webcam": webcam_enrolled_from_one_frame(arguments.data / "webcam"),
        "cfp-days, eval": of_groups(shipped_protocol("cfp-days", arguments.cfp).groups["eval"]),
        "London": of_groups(*shipped_protocol("london", arguments.data / "london").groups.values()),
    }
    results = []
    with open_peer(arguments.peer_python) as peer:
        for name, case in cases.items():
            title = f"{name}: found first of {len(case.enrolled)}, {len(case.probes)} probes"
            drawn = found_first(peer, case, lambda face: person(scorer, face))
            large = found_first(peer, case, lambda face: sharply_enlarged(person(scorer, face), 2))
            itself = found_first(peer, case, lambda face: face.image)
            results += [
                Result(title, drawn, "%", "the probe itself", itself),
                Result(f"{name}: the same, enlarged as in the window", large, "%"),
                Result(f"{name}: failures to acquire", 100 * case.failed, "%"),
            ]
        results += in_the_studio(peer, scorer, cases["London"], arguments.data / "london-people.csv")
    show(results, arguments.json)


if __name__ == "__main__":
    main()
