"""Covers, misalignment, pose and light: each against the same model without it.

python benchmarks/generative.py ../shared/data --muct MUCT --yale CROPPED_YALE

Error rates are HTERs on eval, at the equal-error threshold of dev under the same conditions.
"""

import time
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np
from report import Result, argument_parser, show
from threadpoolctl import threadpool_limits

from engine.acquisition.cached import acquire
from engine.acquisition.localisation import Localisation
from engine.evaluation.measures.breakdown import breakdown
from engine.evaluation.results.analysis import analyse
from engine.evaluation.running.runner import Plan, evaluate
from engine.files.cache import digest
from engine.recognition.evidence import TrackEvidence
from engine.systems.registry import load_system
from engine.vision.augmentation.occluders import OCCLUDERS, occluded
from engine.vision.localiser import Localiser
from engine.vision.registration import SQUARE

A_THIRD = ("scarf", "hand", "side")
TIMED = ("liv-plda+mask", "liv-plda+registration", "liv-plda+light", "liv-plda+light+mask+registration")
ENROLLED, FRAMES = 20, 30


class Study:
    def __init__(self, arguments):
        self.arguments = arguments
        self.group = "dev" if arguments.dev_only else "eval"
        self.results = []

    def run(self, protocol, root, *systems, **plan):
        database = Path(protocol)
        plan |= {"dev_only": self.arguments.dev_only, "condition": "same"}  # each database is one room
        results = evaluate(Plan(database, systems, root, **plan))
        return [analyse(result) for result in results], results

    def muct(self, protocol, *systems, **plan):
        return self.run(protocol, self.arguments.muct, *systems, **plan)[0]

    def rates(self, analysis):
        return analysis.group(self.group).rates(analysis.threshold)

    def report(self, what, analysis, without):
        own, other = (each.group(self.group) for each in (analysis, without))
        hters = [100 * self.rates(each).hter for each in (analysis, without)]
        self.results.append(Result(f"{what}, HTER", hters[0], "%", "without", hters[1]))
        self.results.append(Result(f"{what}, Cllr", own.cllr, "bits", "without", other.cllr))

    def acquisition(self, what, analysis):
        self.results.append(Result(f"{what}, failures to acquire", 100 * self.rates(analysis).fta, "%"))


def cover(names, declared, face):
    """One of the covers, in a material that the picture decides."""
    seed = int(digest(face.image), 16)
    return occluded(face, names[seed % len(names)], seed, declared=declared)


def cover_then_locate(lost, face):
    """The landmarks come from the covered picture. A face that is lost counts as wholly hidden."""
    face = cover(A_THIRD, False, face)
    found = Localiser.shipped().locate(face.image)
    lost.append(not found)
    if not found:
        return replace(face, hidden=np.ones((SQUARE.height, SQUARE.width), bool))
    return replace(face, points=found[0].points)


def masks(study):
    conditions = {"a third covered": A_THIRD}
    if study.arguments.each_cover:
        conditions |= {name: (name,) for name in OCCLUDERS}
    systems = ("liv-plda", "liv-plda+mask", "liv-landmarks")
    plain, finding, default = study.muct("muct-light", *systems)
    study.report("liv-plda+mask, no cover", finding, plain)
    for what, names in conditions.items():
        ignoring, finding, covered = study.muct(
            "muct-light", *systems, alter_probe=partial(cover, names, False)
        )
        given, told = study.muct("muct-light", *systems[::2], alter_probe=partial(cover, names, True))
        study.report(f"liv-plda, {what}, mask given", given, ignoring)
        study.report(f"liv-plda+mask, {what}", finding, ignoring)
        study.report(f"liv-landmarks, {what}, against no cover", covered, default)
        study.report(f"liv-landmarks, {what}, mask given, against no cover", told, default)
    study.acquisition("muct-light", plain)


def relocated(study):
    lost, altered = [], {}

    def alter(face):
        key = digest(face.image)
        if key not in altered:
            altered[key] = cover_then_locate(lost, face)
        return altered[key]

    systems = ("liv-plda+mask", "liv-plda+mask+registration", "liv-landmarks")
    ignoring, *others = study.muct("muct-light", "liv-plda", *systems, alter_probe=alter)
    for system, finding in zip(systems, others, strict=True):
        study.report(f"{system}, a third covered before locating, against liv-plda", finding, ignoring)
    study.results.append(Result("covered probes without a face found", 100 * np.mean(lost), "%"))


def registration(study):
    for amount in (0.0, 0.1):
        how = Localisation(perturbation=amount)
        trusting, summing = study.muct("muct-light", "liv-plda", "liv-plda+registration", localisation=how)
        study.report(f"liv-plda+registration, eyes moved by {amount:.0%}", summing, trusting)


def poses(study):
    plain, tied = study.muct("muct-pose", "liv-plda", "liv-tied")
    study.report("liv-tied against liv-plda, muct-pose", tied, plain)
    study.acquisition("muct-pose", tied)
    one, five = (study.muct("muct-pose", "liv-tied", train=True, settings={"turns": n})[0] for n in (0, 2))
    study.report("liv-tied against itself with one pose, calibrated on dev", five, one)


def light(study):
    pair, aligned = ("liv-plda", "liv-plda+light"), Localisation("aligned")
    for train, what in (True, "trained on yale-b"), (False, "as shipped"):
        analyses, results = study.run(
            "yale-b", study.arguments.yale, *pair, localisation=aligned, train=train
        )
        study.report(f"liv-plda+light {what}", analyses[1], analyses[0])
        plain, lit = (
            breakdown(result.groups[study.group], "light_angle", analysis.threshold)
            for result, analysis in zip(results, analyses, strict=True)
        )
        study.results += [
            Result(f"  light {angle} degrees, HTER", 100 * lit[angle].hter, "%", "without", 100 * rates.hter)
            for angle, rates in plain.items()
        ]
    if study.arguments.muct:
        plain, lit = study.muct("muct-light", *pair)
        study.report("liv-plda+light, muct-light", lit, plain)


def speed(study):
    """Live's work for a frame, from its landmarks to 20 scores. At worst, each frame has a new cover."""
    people = sorted(path for path in (study.arguments.data / "london").iterdir() if path.is_dir())
    faces = [face for face in acquire([one / "neutral.jpg" for one in people[:FRAMES]]) if face is not None]
    for name in ("liv-plda", *TIMED, "liv-tied", "liv-landmarks"):
        system = load_system(name)
        enrolled = system.stack([system.enrol(system.describe(face)) for face in faces[:ENROLLED]])
        track, times = TrackEvidence(system), []
        threadpool_limits(1)  # as in the window
        for face in faces:
            frame = cover(A_THIRD, False, face) if "mask" in name else face
            started = time.perf_counter(), time.thread_time()
            track.add(frame)
            system.score(enrolled, track.probe)
            times.append((time.perf_counter() - started[0], time.thread_time() - started[1]))
        wall, processor = np.median(times, axis=0)
        study.results.append(Result(f"{name}, decisions", 1 / wall, "a second"))
        study.results.append(Result(f"{name}, processor time of one", 1000 * processor, "ms"))


PARTS = {part.__name__: part for part in (masks, relocated, registration, poses, light, speed)}


def main():
    parser = argument_parser(__doc__)
    parser.add_argument("data", type=Path, help="the folder that holds london/")
    parser.add_argument("--muct", type=Path, help="the folder that holds MUCT's jpg/")
    parser.add_argument("--yale", type=Path, help="the cropped Extended Yale B")
    parser.add_argument("--part", action="append", choices=PARTS, help="only this part; may be repeated")
    parser.add_argument("--each-cover", action="store_true", help="also measure every cover on its own")
    parser.add_argument("--dev-only", action="store_true", help="report on dev, and leave eval unseen")
    arguments = parser.parse_args()
    study = Study(arguments)
    needs = dict.fromkeys(PARTS, "muct") | {"light": "yale", "speed": "data"}
    for name in arguments.part or [name for name in PARTS if getattr(arguments, needs[name])]:
        if not getattr(arguments, needs[name]):
            parser.error(f"the part {name} needs --{needs[name]}")
        PARTS[name](study)
    show(study.results, arguments.json)


if __name__ == "__main__":
    main()
