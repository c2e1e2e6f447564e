"""The overlay's steadiness, on clips composed from London's pictures with known motion and sensor noise."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np
from PIL import Image, ImageSequence
from report import Result, argument_parser, show

from engine.files.databases.shipped import shipped_protocol
from engine.files.media.images import read_image
from engine.files.media.video import read_frames
from engine.vision.face import Face
from engine.vision.localiser import Localiser
from engine.vision.pose import Pose, to_complex
from engine.vision.registration import to_grey
from engine.vision.tracking.tracker import Tracker

SIZE = (640, 480)
MIDDLE = 320 + 240j
SENSOR_NOISE = 4.0  # grey levels
SETTLING_FRAMES = 5
PUPIL_DISTANCES = (26, 45, 70)
POSTER = (
    "OPEN DAY 2025",
    "Room 808, 10:00",
    "Free food & books",
    "GOOD LOOKS (o_o)",
    "www.example.org",
    "WOW! 100% OFF",
)

random = np.random.default_rng(0)


@dataclass(frozen=True)
class Head:
    """An oval cut from a photograph, and the pose of the face in it."""

    image: np.ndarray
    mask: np.ndarray
    pose: Pose

    @classmethod
    def read(cls, path: Path, localiser: Localiser) -> "Head":
        image = cv2.resize(to_grey(read_image(path)), None, fx=0.6, fy=0.6, interpolation=cv2.INTER_AREA)
        pose = Pose.of_box(to_complex(localiser.locate(image, 100)[0].points))
        mask = np.zeros(image.shape, np.float32)
        centre = round(pose.centre.real), round(pose.centre.imag)
        cv2.ellipse(mask, centre, (round(1.5 * pose.scale), round(2.1 * pose.scale)), 0, 0, 360, 1, -1)
        return cls(image, cv2.blur(mask, (5, 5)), pose)


def frame(*placed: tuple[Head, Pose], backdrop: np.ndarray | None = None) -> np.ndarray:
    """Heads before a wall, the later ones in front, through a noisy sensor."""
    canvas = np.full(SIZE[::-1], 150, np.float32) if backdrop is None else backdrop.astype(np.float32)
    for head, pose in placed:
        factor = pose.factor / head.pose.factor
        matrix = Pose(factor, pose.centre - factor * head.pose.centre).matrix()
        image = cv2.GaussianBlur(head.image, (0, 0), 0.4 / abs(factor))
        canvas += cv2.warpAffine(head.mask, matrix, SIZE) * (cv2.warpAffine(image, matrix, SIZE) - canvas)
    return np.clip(canvas + SENSOR_NOISE * random.standard_normal(canvas.shape, np.float32), 0, 255).astype(
        np.uint8
    )


def follow(localiser: Localiser, frames: Iterable[np.ndarray]) -> list[list[Face]]:
    tracker = Tracker(localiser)
    return [tracker.update(image) for image in frames]


def shapes_along(localiser: Localiser, head: Head, poses: Sequence[Pose]) -> np.ndarray:
    """(frames, 68) once the track has settled. Losing the face is an error."""
    seen = follow(localiser, (frame((head, pose)) for pose in poses))[SETTLING_FRAMES:]
    return np.array([to_complex(faces[0].points) for faces in seen])


def tremble(localiser: Localiser, head: Head, size: float) -> float:
    """The root mean square distance of the landmarks from their own means, in pupil distances."""
    shapes = shapes_along(localiser, head, [Pose(size, MIDDLE)] * 35)
    return float(np.sqrt((np.abs(shapes - shapes.mean(axis=0)) ** 2).mean()) / size)


def lag(localiser: Localiser, head: Head, size: float, speed: float) -> float:
    """In frames: the slope of the landmarks' offset against the speed of a head that sways."""
    times = np.arange(45)
    path = MIDDLE + speed * size * 40 / (2 * np.pi) * np.sin(2 * np.pi * times / 40)
    shapes = shapes_along(localiser, head, [Pose(size, centre) for centre in path])
    offsets = shapes.mean(axis=1) - path[SETTLING_FRAMES:]
    return float(-np.polyfit(np.gradient(path.real)[SETTLING_FRAMES:], offsets.real, 1)[0])


def four_faces(localiser: Localiser, heads: Sequence[Head]) -> tuple[int, int]:
    """Four tilting heads circle closely. Returns the changes of track number, and the faces not shown."""
    times = np.arange(60)[:, None]
    turns = np.exp(2j * np.pi * (times / 90 + np.arange(4) / 4))
    centres = MIDDLE + (125 + 30 * np.cos(times / 6)) * turns
    factors = 34 * np.exp(0.7j * np.sin(times / 9) * [1, -1, 0.5, -0.5])
    frames = (frame(*zip(heads, map(Pose, *now), strict=True)) for now in zip(factors, centres, strict=True))
    numbers: list[set[int | None]] = [set() for _ in heads]
    missing = 0
    for faces, now in zip(follow(localiser, frames), centres, strict=True):
        for seen, centre in zip(numbers, now, strict=True):
            near = {
                face.track for face in faces if abs(Pose.of_box(to_complex(face.points)).centre - centre) < 15
            }
            seen |= near
            missing += not near
    return sum(len(seen) - 1 for seen in numbers), missing


def frames_to_return(localiser: Localiser, head: Head, other: Head | None, gap: int, tilt: float) -> float:
    """A face leaves for `gap` frames and comes back elsewhere. 1 means that it is found at once."""
    company = [(other, Pose(40, 520 + 140j))] if other else []
    before, after = Pose(40, 130 + 140j), Pose(40 * np.exp(1j * tilt), 280 + 330j)
    scenes = [[(head, before)]] * 3 + [[]] * gap + [[(head, after)]] * 8
    seen = follow(localiser, (frame(*scene, *company) for scene in scenes))[3 + gap :]
    return next((count for count, faces in enumerate(seen, 1) if len(faces) > len(company)), np.inf)


def keeps_number_at_cut(localiser: Localiser, first: Head, second: Head) -> bool:
    seen = follow(localiser, (frame((head, Pose(45, MIDDLE))) for head in (first, first, second, second)))
    return seen[1][0].track == seen[3][0].track


def posters() -> Iterator[np.ndarray]:
    for index in range(60):
        page = np.full(SIZE[::-1], 230, np.uint8)
        size = 0.8 + index / 30
        for row, line in enumerate(POSTER * 3, 1):
            cv2.putText(
                page, f"{line} {line}", (-3 * index, int(34 * size * row)), index % 5, size, 20, 1 + index % 4
            )
        yield frame(backdrop=page if index % 2 else 255 - page)


def composed_results(localiser: Localiser, heads: Sequence[Head]) -> list[Result]:
    pairs = list(zip(heads, [*heads[1:], heads[0]], strict=True))
    results = []
    for index, size in enumerate(PUPIL_DISTANCES):
        worst = max(tremble(localiser, head, size) for head in heads[index::3])
        results.append(Result(f"Tremble, pupils {size} px apart, worst face", 100 * worst, "%"))
    for speed in (0.02, 0.08, 0.3):
        worst = max(lag(localiser, head, 45, speed) for head in heads[:4])
        results.append(Result(f"Lag at up to {speed} pupil distances a frame, worst", worst, "frames"))
    swaps, missing = np.sum([four_faces(localiser, heads[start : start + 4]) for start in (0, 4, 8)], axis=0)
    returns = [
        frames_to_return(localiser, head, other if index % 2 else None, 1 + index, 0.6 * (index % 3 - 1))
        for index, (head, other) in enumerate(pairs)
    ]
    kept = sum(keeps_number_at_cut(localiser, *pair) for pair in pairs)
    return [
        *results,
        Result("Four faces: changes of track number", float(swaps), ""),
        Result("Four faces: not shown, of 720", float(missing), ""),
        Result("Frames to find a face again, worst", max(returns), "frames"),
        Result(f"Cuts to someone else that keep the number, of {len(pairs)}", kept, ""),
        Result("Faces on 60 posters", sum(len(localiser.locate(page)) for page in posters()), ""),
    ]


def recorded_results(localiser: Localiser, data: Path) -> list[Result]:
    results = []
    for name, people in (("one-person", 1), ("two-people", 2)):
        with Image.open(data / "head-pose" / f"{name}.gif") as animation:
            seen = follow(
                localiser, (np.array(each.convert("RGB")) for each in ImageSequence.Iterator(animation))
            )
        held = np.mean([len(faces) == people for faces in seen])
        numbers = {face.track for faces in seen for face in faces}
        results.append(Result(f"{name}.gif: frames with every face", 100 * float(held), "%"))
        results.append(Result(f"{name}.gif: track numbers", len(numbers), ""))
    shirts = [
        follow(localiser, (each.image for each in read_frames(clip)))
        for clip in (data / "webcam" / "a").glob("*.mkv")
    ]
    extra = sum(len(faces) > 1 for seen in shirts for faces in seen)
    return [*results, Result("Frames with a face on the printed shirt", extra, "")]


def main() -> None:
    parser = argument_parser(__doc__)
    parser.add_argument("data", type=Path, help="the folder with london/, head-pose/ and webcam/")
    parser.add_argument("--group", choices=("dev", "eval"), default="eval", help="London's people")
    arguments = parser.parse_args()
    cv2.setNumThreads(1)
    localiser = Localiser.shipped()
    protocol = shipped_protocol("london", arguments.data / "london")
    paths = [
        sample.path for sample in protocol.groups[arguments.group].samples if sample.path.stem == "neutral"
    ]
    heads = [Head.read(path, localiser) for path in paths[:12]]
    show(composed_results(localiser, heads) + recorded_results(localiser, arguments.data), arguments.json)


if __name__ == "__main__":
    main()
