"""From a picture or a clip to its located faces, and to those of the one person who is meant."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Generic, TypeVar

from engine.acquisition.orientation import turned, turned_face, turning_note
from engine.arrays import Pixels
from engine.errors import NoFaceError
from engine.files.media.containers import is_video
from engine.files.media.images import read_image
from engine.files.media.occasion import UNKNOWN_OCCASION, Occasion, picture_occasion
from engine.vision.face import Face, FaceImage
from engine.vision.localiser import GOOD_QUALITY, SMALLEST_FACE, Localiser
from engine.vision.scheme import LEFT_PUPIL, RIGHT_PUPIL
from engine.vision.tracking.tracker import Tracker

T = TypeVar("T")

NO_FACE = "No face was found"
FROM_THE_LEFT = "from the left"
_BYSTANDER_WIDTH = 0.5  # of the widest face: somebody narrower stands over twice as far away
_TURNS = (3, 1, 2)  # a camera is held on its side more often than upside down
_CLEAR = 0.75  # nearly every open, upright face is clearer, and no fit to an upside-down one
_TURNING_MARGIN = 0.15  # most pictures are upright, so a turn must do better by this much
_SURE_QUALITY, _SUBJECT_SHARE = 0.95, 0.25  # a turn needs a sure face, or one that is the picture's subject
_LEAST_SHOWING = 0.4  # of that subject's landmarks: a mask hides half


@dataclass(frozen=True, eq=False)
class Sighting:
    """An upright picture, or a frame of a clip, with its faces, the largest first."""

    image: Pixels
    faces: Sequence[Face]
    frame: int = 0
    seconds: float = 0.0
    turns: int = 0
    """The quarter turns anticlockwise that made the picture upright."""
    occasion: Occasion = UNKNOWN_OCCASION

    def as_given(self, face: Face) -> Face:
        """One of the faces, in the coordinates of the picture before it was turned."""
        return turned_face(face, self.image, -self.turns)


@dataclass(frozen=True, eq=False)
class Followed(Generic[T]):
    """What was kept of one person in one file."""

    kept: list[T]
    occasion: Occasion
    remark: str = ""
    """If there were several faces: how many, and which was taken."""
    track: int | None = None
    """None for a picture."""
    turns: int = 0

    def notes(self, path: Path) -> list[str]:
        """What to tell the user about the file."""
        turned = [turning_note(path, self.turns)] if self.turns else []
        return [*turned, f"{path}: {self.remark}."] if self.remark else turned


def find_in_picture(image: Pixels, localiser: Localiser) -> Sighting:
    """The picture stays as it is, unless a turn shows a much clearer face.

    An upside-down face can pass for an upright one that is partly hidden, so a good fit settles nothing.
    """
    best = Sighting(image, localiser.locate(image))
    needed = _clarity(best.faces) + _TURNING_MARGIN
    for turns in _TURNS:
        if _clarity(best.faces) >= _CLEAR:
            break
        upright, smallest = turned(image, turns), _SUBJECT_SHARE * min(image.shape[:2])
        found = localiser.locate(upright, thorough=False)
        if not found and not best.faces:
            found = localiser.locate(upright, max(0.6 * smallest, SMALLEST_FACE))
        # Three more searches give three more chances to find a face in foliage.
        credible = [
            face
            for face in found
            if face.quality >= _SURE_QUALITY
            or (face.box.width >= smallest and _showing(face) >= _LEAST_SHOWING)
        ]
        if (clarity := _clarity(credible)) > needed:
            best, needed = Sighting(upright, localiser.locate(upright) or found, turns=turns), clarity
    return best


def find_in_file(
    path: Path, localiser: Localiser, *, videos: bool = True, on_frame: Callable[[], object] = lambda: None
) -> Iterator[Sighting]:
    """A picture, or every frame of a clip, so that the same file always gives the same answer.

    `on_frame` is called before each search, and may raise `Cancelled`.
    """
    if videos and is_video(path):
        from engine.files.media.video import read_frames  # loads FFmpeg

        tracker = Tracker(localiser)
        for frame in read_frames(path):
            on_frame()
            yield Sighting(
                frame.image, tracker.update(frame.image), frame.index, frame.time, 0, frame.occasion
            )
    else:
        on_frame()
        yield replace(find_in_picture(read_image(path), localiser), occasion=picture_occasion(path))


def contenders(faces: Sequence[Face]) -> list[Face]:
    """The faces to ask the user about, from left to right: not distant bystanders, nor doubtful finds."""
    sound = _sound(faces) or list(faces[:1])
    narrowest = _BYSTANDER_WIDTH * max((face.box.width for face in sound), default=0.0)
    return sorted((face for face in sound if face.box.width >= narrowest), key=lambda face: face.box.x)


def first_face(sightings: Iterable[Sighting], number: int | None = None) -> Followed[FaceImage]:
    """The largest face where a file first shows one, or else the first of face `number`."""
    if number is not None:
        followed = longest_track(sightings, lambda face, _: face, number)
        return replace(followed, kept=followed.kept[:1])
    for seen in sightings:
        if seen.faces:
            face = seen.faces[0]
            kept = [FaceImage.cut(seen.image, face.points)]
            return Followed(kept, seen.occasion, _remark(seen, face), turns=seen.turns)
    raise NoFaceError(f"{NO_FACE}.")


def longest_track(
    sightings: Iterable[Sighting], keep: Callable[[FaceImage, Occasion], T], number: int | None = None
) -> Followed[T]:
    """What `keep` makes of a picture's face, or of the well-fitted frames of the face meant for longest.

    Of several faces, the largest is meant, or else the one with this `number` among the `contenders`.
    """
    tracks: dict[int | None, list[T]] = defaultdict(list)
    remarks: dict[int | None, Counter[str]] = defaultdict(Counter)
    numbered: Counter[int | None] = Counter()
    reason, most = NO_FACE, 0
    for seen in (seen for seen in sightings if seen.faces):
        reason, row = "No face was clear enough", contenders(seen.faces)
        most = max(most, len(row))
        if number is not None and 1 < len(row) < number:
            continue
        face = seen.faces[0] if number is None else row[min(number, len(row)) - 1]
        if face.track is None or face.quality >= GOOD_QUALITY:
            tracks[face.track].append(keep(FaceImage.cut(seen.image, face.points), seen.occasion))
            numbered[face.track] += number is not None and len(row) > 1
            remarks[face.track].update(filter(None, [_remark(seen, face)]))
    if number is not None and 1 < most < number:
        raise NoFaceError(f"There are {most} faces, so there is no face {number}.")
    if not tracks:
        raise NoFaceError(f"{reason}.")
    track = max(tracks, key=lambda track: (numbered[track], len(tracks[track])))
    remark = max(remarks[track], key=remarks[track].__getitem__, default="")
    if number is not None and number > most:
        remark = remark or f"There is no face {number}. Took the only face"
    return Followed(tracks[track], seen.occasion, remark, track, seen.turns)


def _sound(faces: Sequence[Face]) -> list[Face]:
    return [face for face in faces if face.quality >= GOOD_QUALITY]


def _clarity(faces: Sequence[Face]) -> float:
    """Of the best upright face: its quality, times the share of its landmarks that show and fit."""
    clarities = [0.0]
    for face in _sound(faces):
        across, down = face.points[RIGHT_PUPIL] - face.points[LEFT_PUPIL]
        if abs(down) < 2 * across:  # a fit may have rolled all the way to a face that lies on its side
            clarities.append(face.quality * _showing(face))
    return max(clarities)


def _showing(face: Face) -> float:
    return 1.0 if face.confidences is None else float(face.confidences.mean())


def _remark(seen: Sighting, face: Face) -> str:
    row, largest = contenders(seen.faces), face is seen.faces[0]
    if len(row) > 1 and face in row:
        return f"{len(row)} faces. Took face {row.index(face) + 1} {FROM_THE_LEFT}{', the largest' * largest}"
    if len(seen.faces) > 1:
        which = "largest" if largest else "only one that is near and clear"
        return f"{len(seen.faces)} faces. Took the {which}"
    return ""
