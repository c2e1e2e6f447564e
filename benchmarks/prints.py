"""Flat or solid: simulated prints of London's people, real heads in clips and in MUCT, and what it costs."""

import time
from collections import defaultdict
from collections.abc import Iterable, Iterator
from pathlib import Path

import cv2
import numpy as np
from report import Result, argument_parser, show

import engine
from engine.acquisition.finding import find_in_file
from engine.arrays import Pixels
from engine.files.databases.shipped import shipped_protocol
from engine.files.media.video import read_frames
from engine.recognition.evidence import TrackEvidence
from engine.recognition.presentation import Presentation, PresentationCheck, Solidity
from engine.systems.registry import DEFAULT_SYSTEM
from engine.vision.augmentation.prints import FRAME_RATE, bent_sheet, flat_sheet, turned_by_hand
from engine.vision.parallax import FaceView
from engine.vision.registration import to_grey
from engine.vision.tracking.tracker import Tracker
from engine.vision.turning import face_yaw

MOTIONS = {"0° to 30°": (0, 30), "-15° to 15°": (-15, 15)}


def located(path: Path) -> engine.FaceImage | None:
    image = engine.read_image(path)
    faces = engine.Localiser.shipped().locate(image)
    return engine.FaceImage(to_grey(image), faces[0].points) if faces else None


def people_of(protocol: str, root: Path, group: str) -> list[str]:
    return sorted({each.subject for each in shipped_protocol(protocol, root).groups[group].enrolled})


def verdicts_on(frames: Iterable[Pixels]) -> list[Solidity]:
    """Frame by frame, on the largest face."""
    tracker, verdicts = Tracker(engine.Localiser.shipped()), []
    checks: dict[int | None, PresentationCheck] = defaultdict(PresentationCheck)
    for index, image in enumerate(frames):
        faces = tracker.update(image)[:1]
        found = [checks[face.track].add(image, face, index / FRAME_RATE).verdict for face in faces]
        verdicts += found or [Solidity.UNKNOWN]
    return verdicts


def prints(london: Path, group: str, each: int) -> Iterator[Result]:
    faces = [located(london / person / "neutral.jpg") for person in people_of("london", london, group)]
    random = np.random.default_rng(list(group.encode()))
    for (motion, angles), repeats in zip(MOTIONS.items(), (each, 1), strict=True):
        for kind in ("Flat", "Bent"):
            runs = []
            for face in filter(None, faces * repeats):
                sheet, side = bent_sheet(random) if kind == "Bent" else flat_sheet, random.choice([-1, 1])
                turn = side * angles[0], side * angles[1]
                runs.append(verdicts_on(turned_by_hand(face, sheet, random, turn)))
            what, share = f"{kind} prints, {motion}:", f"% of {len(runs)}"
            flat = np.mean([run[-1] is Solidity.FLAT for run in runs])
            solid = np.mean([Solidity.SOLID in run for run in runs])
            yield Result(f"{what} flat at the end", 100 * flat, share)
            yield Result(f"{what} ever solid", 100 * solid, share)


def heads(clips: list[Path]) -> Iterator[Result]:
    """A head has turned when the yaw of its landmarks has ranged over 20 degrees."""
    tracks = defaultdict(list)
    for clip in clips:
        checks: dict[int | None, PresentationCheck] = defaultdict(PresentationCheck)
        for seen in find_in_file(clip, engine.Localiser.shipped()):
            for face in seen.faces:
                found = checks[face.track].add(seen.image, face, seen.seconds)
                tracks[clip, face.track].append((seen.seconds, face_yaw(face.points), found.llr))
    delays, least = [], []
    for seconds, yaws, llrs in (np.array(track).T for track in tracks.values()):
        least.append(llrs.min())
        turned = seconds[np.maximum.accumulate(yaws) - np.minimum.accumulate(yaws) >= 20]
        solid = seconds[[Solidity.of(llr) is Solidity.SOLID for llr in llrs]]
        delays += [solid.min(initial=np.inf) - start for start in turned[:1]]
    flat = sum(Solidity.of(llr) is Solidity.FLAT for llr in least)
    yield Result("Real heads: ever flat", flat, f"of {len(tracks)}")
    yield Result("Real heads: lowest log ratio", min(least), "")
    timely = sum(delay <= 2 for delay in delays)
    yield Result("Heads that turn by 20°: solid within 2 s", timely, f"of {len(delays)}")
    yield Result("Heads that turn by 20°: longest wait", max(delays), "s")


def cameras(muct: Path, group: str) -> Iterator[Result]:
    """Under each person's first light."""
    fronts = [min(muct.glob(f"jpg/i{person}?a-*")) for person in people_of("muct-pose", muct, group)]
    for camera in "bc":
        verdicts = []
        for front in fronts:
            faces = located(front), located(front.with_name(front.name.replace("a-", f"{camera}-")))
            views = [FaceView.of(face.image, face.points) for face in faces if face]
            verdicts.append((Presentation.between(*views) if len(views) == 2 else Presentation()).verdict)
        for verdict in (Solidity.SOLID, Solidity.FLAT):
            share = 100 * verdicts.count(verdict) / len(fronts)
            yield Result(f"MUCT, cameras a and {camera}: {verdict}", share, f"% of {len(fronts)}")


def cost(clips: list[Path]) -> Iterator[Result]:
    """Processor time, in the mean over all frames with a face. The first clip warms up, and is run again."""
    system, times = engine.load_system(DEFAULT_SYSTEM), []
    for clip in (clips[0], *clips):
        tracker, evidence, check = (
            Tracker(engine.Localiser.shipped()),
            TrackEvidence(system),
            PresentationCheck(),
        )
        enrolled, own = None, []
        for frame in read_frames(clip):
            start = time.thread_time()
            for face in tracker.update(frame.image)[:1]:
                evidence.add(engine.FaceImage.cut(frame.image, face.points), face.quality)
                if evidence.probe is not None:
                    enrolled = enrolled or system.stack([system.enrol(evidence.probe)])
                    system.score(enrolled, evidence.probe)
                decided = time.thread_time()
                check.add(frame.image, face, frame.time)
                own.append((decided - start, time.thread_time() - decided))
        times.append(own)
    decision, checking = 1000 * np.concatenate(times[1:]).mean(axis=0)
    yield Result("Frame to decision", decision, "ms")
    yield Result("The check, a frame", checking, "ms")
    yield Result("The check's share", 100 * checking / decision, "%")


def main() -> None:
    parser = argument_parser(__doc__)
    parser.add_argument("data", type=Path, help="the folder that holds london, webcam and head-pose")
    parser.add_argument("--muct", type=Path, required=True, help="the folder that holds MUCT's jpg")
    parser.add_argument("--group", choices=("dev", "eval"), default="eval")
    parser.add_argument("--prints", type=int, default=2, help="of each kind, for each person (default: 2)")
    arguments = parser.parse_args()
    cv2.setNumThreads(1)
    data, webcam = arguments.data, sorted(arguments.data.glob("webcam/*/*.mkv"))
    results = [
        *(prints(data / "london", arguments.group, arguments.prints) if arguments.prints else ()),
        *heads([*webcam, *sorted(data.glob("head-pose/*.gif"))]),
        *cameras(arguments.muct, arguments.group),
        *cost(webcam),
    ]
    show(results, arguments.json)


if __name__ == "__main__":
    main()
