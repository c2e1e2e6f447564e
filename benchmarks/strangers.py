"""Are strangers accepted for what they share: a room, an ancestry, or some damage?

For each room the system is calibrated again without it, and for shared damage without that kind either.
The condition is `auto`. "Accepted" and "rejected" mean odds of nine to one.
"""

import csv
from dataclasses import replace

import cv2
import numpy as np
from cases import Case, figures, of_groups, scores_of, webcam_enrolled_from_a_clip
from report import Result, argument_parser, show
from sources import parse_sources

from engine import FaceImage, Localiser, Occasion, load_system
from engine.evaluation.measures.verification import Trials
from engine.parallel import map_in_order
from engine.progress import silent
from engine.systems.calibration import ACCEPTED
from engine.training.calibration_trials import fitted_to, score_panels
from engine.training.rebuild import features_of_panels
from engine.vision.augmentation.damage import DAMAGE
from engine.vision.scheme import JAW, pupil_distance

SHARED = ("spectacles", "mask", "blur", "noise", "stripes", "watermark")
CLASS, DRAWS, PROBES_EACH = 13, 2, 2  # each class suffers its own draw of a kind of damage


def scaled(face, gains):
    return replace(face, image=np.uint8((face.image * np.float32(gains)).clip(0, 255)))


def before_a_wall(face):
    head = np.zeros(face.image.shape[:2], np.uint8)
    (x, y), (width, height) = face.points.mean(axis=0), np.ptp(face.points[list(JAW)], axis=0)
    cv2.ellipse(head, ((float(x), float(y)), (1.3 * float(width), 2.6 * float(height)), 0), 1, -1)
    return replace(face, image=np.where(head[..., None], face.image, np.uint8([60, 110, 70])))


def reduced(face, pupils):
    factor = pupils / pupil_distance(face.points)
    return FaceImage(
        cv2.resize(face.image, None, fx=factor, fy=factor, interpolation=cv2.INTER_AREA), face.points * factor
    )


ONE_SIDED = {
    "dimmed": lambda face: scaled(face, 0.5),
    "tinted": lambda face: scaled(face, [1.0, 0.8, 0.55]),
    "before another wall": before_a_wall,
}
TOO_POOR = {
    "very blurred": lambda face: replace(
        face, image=cv2.GaussianBlur(face.image, (0, 0), 0.14 * pupil_distance(face.points))
    ),
    "tiny": lambda face: reduced(face, 11),
    "very dark": lambda face: scaled(face, 0.07),
}


def located(face):
    """Found afresh in the changed picture, or None."""
    found = Localiser.shipped().locate(face.image)
    return FaceImage.cut(face.image, found[0].points) if found else None


def changed(case, change, both=False):
    def each(faces):
        return map_in_order(lambda face: face and located(change(face)), faces, "", silent)

    enrolled = (
        {who: [*filter(None, each(own))] for who, own in case.enrolled.items()} if both else case.enrolled
    )
    probes = list(zip([who for who, _ in case.probes], each([face for _, face in case.probes]), strict=True))
    return Case(enrolled, probes, case.from_clips)


def classes(case):
    people = sorted({*case.enrolled, *(who for who, _ in case.probes)})
    for some in np.array_split(people, max(round(len(people) / CLASS), 1)):
        enrolled = {who: case.enrolled[who] for who in some if who in case.enrolled}
        yield Case(enrolled, [each for each in case.probes if each[0] in some], case.from_clips)


def treatments(case):
    """By name, the cases whose claims are pooled."""
    own = {who: [each for each in case.probes if each[0] == who] for who, _ in case.probes}
    most = max(PROBES_EACH, 60 // len(own))
    fewer = case._replace(
        probes=[each for some in own.values() for each in some[:: max(len(some) // most, 1)][:most]]
    )
    found = {"plain": [case]} | {name: [changed(fewer, how)] for name, how in (ONE_SIDED | TOO_POOR).items()}
    for number, kind in enumerate(SHARED):
        found[kind], grain = [], np.random.default_rng(0)
        for draw, some in enumerate(list(classes(fewer)) * max(DRAWS, 12 * CLASS // len(own) // 2)):

            def damage(face, kind=kind, seed=(99, number, draw), grain=grain):
                return DAMAGE[kind](face, np.random.default_rng(seed), grain)

            found[kind].append(changed(some, damage, both=True))
    return found


def rooms(sources, plain=False):
    found = {
        name: of_groups(*sources.protocol(name).groups.values()) for name in ("london", "georgia-tech", "orl")
    }
    return {
        name: {"plain": [case]} if plain else treatments(case)
        for name, case in (found | {"webcam": webcam_enrolled_from_a_clip(sources.data / "webcam")}).items()
    }


def described(system, treated):
    found = {name: [case.described(system) for case in cases] for name, cases in treated.items()}
    if "dimmed" in treated:
        cameras = Occasion("one camera", 1.8e9), Occasion("another", 1.8e9)
        found["with another camera's EXIF"] = [treated["dimmed"][0].described(system, *cameras)]
    return found


def pooled(system, claims, ratio="llr"):
    parts = [scores_of(system, *each, ratio=ratio) for each in claims if each[0] and each[1]]
    return Trials.of(
        *(np.concatenate([llr[genuine == side] for llr, genuine in parts]) for side in (False, True))
    )


def by_group(system, galleries, probes, table):
    """London's impostors of one sex and ethnicity, by the labels of the set's authors."""
    with table.open(encoding="utf-8", newline="") as file:
        labels = {row["face_id"]: (row["face_eth"], row["face_gender"]) for row in csv.DictReader(file)}
    llr, genuine = scores_of(system, galleries, probes)
    theirs, own = np.array([labels[who] for who in galleries]), np.array([labels[who] for who, _ in probes])
    alike = (own[:, None] == theirs).all(axis=2)
    for column in (0, 1):
        for group in np.unique(theirs[:, column]):
            false, true = (
                llr[alike & (theirs[:, column] == group) & (genuine == side)] for side in (False, True)
            )
            if len(false):
                title = f"{group}, {len(true)} people, {len(false)} false claims"
                yield Result(f"{title}: accepted", 100 * np.mean(false >= ACCEPTED), "%")
                yield Result(f"{title}: above even odds", 100 * np.mean(false > 0), "%")
                yield Result(f"{title}: true claims accepted", 100 * np.mean(true >= ACCEPTED), "%")


def in_room(system, panels, room, treated, claims, data):
    system, meetings = score_panels(
        system, [panel for name, panel in panels.items() if not name.startswith(room)]
    )
    without = fitted_to(system, meetings)
    plain = figures(pooled(without, claims["plain"]))
    yield Result("Cllr", plain["cllr"], "")
    yield Result("impostors accepted", 100 * plain["surely_accepted"], "%")
    yield Result("true claims accepted", 100 * plain["true_accepted"], "%")
    yield Result("true claims rejected", 100 * plain["surely_rejected"], "%")
    raw = figures(pooled(without, claims["plain"], "raw_llr"))["eer"]
    yield Result("EER", 100 * plain["eer"], "%", "raw", 100 * raw)
    if room == "london":
        yield from by_group(without, *claims["plain"][0], data / "london-people.csv")
    for name in [name for name in claims if name != "plain"]:
        tried = fitted_to(system, [x for x in meetings if x.damage != name]) if name in SHARED else without
        found = figures(pooled(tried, claims[name]))
        if name in TOO_POOR:
            yield Result(f"{name} probe: true claims rejected", 100 * found["surely_rejected"], "%")
        else:
            words = f"shared {name}" if name in SHARED else f"probe {name}"
            yield Result(f"{words}: impostors accepted", 100 * found["surely_accepted"], "%")
    for name, cases in treated.items():
        if (failed := np.mean([case.failed for case in cases])) or name == "plain":
            yield Result(f"{name}: failures to acquire", 100 * failed, "%")


def main():
    parser = argument_parser(__doc__)
    parser.add_argument("--plain", action="store_true", help="only the rooms as they are, without damage")
    arguments, sources = parse_sources(parser, ["liv-landmarks"])
    results, treated = [], rooms(sources, arguments.plain)
    for system in map(load_system, arguments.systems):
        panels = features_of_panels(system, sources)
        for room, own in treated.items():
            found = in_room(system, panels, room, own, described(system, own), sources.data)
            results += [replace(each, what=f"{system.name}, {room}, {each.what}") for each in found]
    show(results, arguments.json)


if __name__ == "__main__":
    main()
