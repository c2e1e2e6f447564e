"""Locating the faces in a picture or a video, and selecting those of one person."""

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
_BYSTANDER_WIDTH = 0.5  # relative to the widest face; a narrower one is over twice as far away
_TURNS = (3, 1, 2)  # quarter turns to try; a camera is more often on its side than upside down
_ENOUGH_CLARITY = 0.75  # nearly all unoccluded, upright faces exceed this, and no upside-down one does
_TURNING_MARGIN = 0.15  # most pictures are upright, so a turn must do better by this much
# A picture is turned only for a face of this fit quality, or one this wide relative to the shorter side.
_SURE_QUALITY, _SUBJECT_SHARE = 0.95, 0.25
_LEAST_VISIBLE = 0.4  # share of such a wide face's landmarks; a face mask occludes half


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
        """Map one of the faces back to the coordinates of the picture before it was turned."""
        return turned_face(face, self.image, -self.turns)


@dataclass(frozen=True, eq=False)
class PersonInFile(Generic[T]):
    """One person's samples from one file."""

    samples: list[T]
    """The face, or what was computed from it, for a picture or for each usable frame of a video."""
    occasion: Occasion
    remark: str = ""
    """If there were several faces: how many, and which was taken."""
    track: int | None = None
    """The tracker's number for the face, or None for a picture."""
    turns: int = 0

    def notes(self, path: Path) -> list[str]:
        """Notes for the user on whether the file was turned, and which face was taken."""
        turned = [turning_note(path, self.turns)] if self.turns else []
        return [*turned, f"{path}: {self.remark}."] if self.remark else turned


def find_in_picture(image: Pixels, localiser: Localiser) -> Sighting:
    """Locate the faces, and turn the picture only if that shows a much clearer face.

    An upside-down face can fit like an upright one that is partly occluded, so a good fit alone does not
    prove that the picture is upright.
    """
    best = Sighting(image, localiser.locate(image))
    needed = _clarity(best.faces) + _TURNING_MARGIN
    for turns in _TURNS:
        if _clarity(best.faces) >= _ENOUGH_CLARITY:
            break
        upright, smallest = turned(image, turns), _SUBJECT_SHARE * min(image.shape[:2])
        found = localiser.locate(upright, thorough=False)
        if not found and not best.faces:
            found = localiser.locate(upright, max(0.6 * smallest, SMALLEST_FACE))
        # Each further search can add false detections, as in foliage, so it needs stronger evidence.
        credible = [
            face
            for face in found
            if face.quality >= _SURE_QUALITY
            or (face.box.width >= smallest and _visible_share(face) >= _LEAST_VISIBLE)
        ]
        if (clarity := _clarity(credible)) > needed:
            best, needed = Sighting(upright, localiser.locate(upright) or found, turns=turns), clarity
    return best


def find_in_file(
    path: Path, localiser: Localiser, *, videos: bool = True, on_frame: Callable[[], object] = lambda: None
) -> Iterator[Sighting]:
    """Locate the faces in a picture, or in each frame of a video.

    No frame is skipped, so the same file always gives the same answer. `on_frame` is called before each
    search, and may raise `Cancelled`.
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
    """The faces that the user may mean, from left to right, without distant bystanders and poor fits."""
    well_fitted = _well_fitted(faces) or list(faces[:1])
    narrowest = _BYSTANDER_WIDTH * max((face.box.width for face in well_fitted), default=0.0)
    return sorted((face for face in well_fitted if face.box.width >= narrowest), key=lambda face: face.box.x)


def first_face(sightings: Iterable[Sighting], number: int | None = None) -> PersonInFile[FaceImage]:
    """The largest face in the first frame that has any, or the first good view of face `number`."""
    if number is not None:
        followed = longest_track(sightings, lambda face, _: face, number)
        return replace(followed, samples=followed.samples[:1])
    for sighting in sightings:
        if sighting.faces:
            face = sighting.faces[0]
            samples = [FaceImage.cut(sighting.image, face.points)]
            return PersonInFile(samples, sighting.occasion, _remark(sighting, face), turns=sighting.turns)
    raise NoFaceError(f"{NO_FACE}.")


def longest_track(
    sightings: Iterable[Sighting], keep: Callable[[FaceImage, Occasion], T], number: int | None = None
) -> PersonInFile[T]:
    """Apply `keep` to a picture's face, or to each well-fitted frame of a video's longest track.

    In each frame the largest face is taken, or face `number` among the `contenders`, counted from 1. A track
    that was chosen by its number among several faces is preferred to a longer one.
    """
    tracks: dict[int | None, list[T]] = defaultdict(list)
    remarks: dict[int | None, Counter[str]] = defaultdict(Counter)
    chosen_by_number: Counter[int | None] = Counter()
    reason, most_faces = NO_FACE, 0
    for sighting in (sighting for sighting in sightings if sighting.faces):
        reason, candidates = "No face was clear enough", contenders(sighting.faces)
        most_faces = max(most_faces, len(candidates))
        if number is not None and 1 < len(candidates) < number:
            continue
        face = sighting.faces[0] if number is None else candidates[min(number, len(candidates)) - 1]
        if face.track is None or face.quality >= GOOD_QUALITY:
            tracks[face.track].append(keep(FaceImage.cut(sighting.image, face.points), sighting.occasion))
            chosen_by_number[face.track] += number is not None and len(candidates) > 1
            remarks[face.track].update(filter(None, [_remark(sighting, face)]))
    if number is not None and 1 < most_faces < number:
        raise NoFaceError(f"There are {most_faces} faces, so there is no face {number}.")
    if not tracks:
        raise NoFaceError(f"{reason}.")
    track = max(tracks, key=lambda track: (chosen_by_number[track], len(tracks[track])))
    remark = max(remarks[track], key=remarks[track].__getitem__, default="")
    if number is not None and number > most_faces:
        remark = remark or f"There is no face {number}. Took the only face"
    return PersonInFile(tracks[track], sighting.occasion, remark, track, sighting.turns)


def _well_fitted(faces: Sequence[Face]) -> list[Face]:
    return [face for face in faces if face.quality >= GOOD_QUALITY]


def _clarity(faces: Sequence[Face]) -> float:
    """The highest product of fit quality and visible share among the upright faces, or 0 if none."""
    clarities = [0.0]
    for face in _well_fitted(faces):
        across, down = face.points[RIGHT_PUPIL] - face.points[LEFT_PUPIL]
        if abs(down) < 2 * across:  # the fit may have rotated to match a face that lies on its side
            clarities.append(face.quality * _visible_share(face))
    return max(clarities)


def _visible_share(face: Face) -> float:
    """The mean confidence of the landmarks, which is low where they are occluded or fit poorly."""
    return 1.0 if face.confidences is None else float(face.confidences.mean())


def _remark(sighting: Sighting, face: Face) -> str:
    """Which of several faces was taken, in words for the user. Empty if there is only one."""
    candidates, largest = contenders(sighting.faces), face is sighting.faces[0]
    if len(candidates) > 1 and face in candidates:
        number = candidates.index(face) + 1
        return f"{len(candidates)} faces. Took face {number} {FROM_THE_LEFT}{', the largest' * largest}"
    if len(sighting.faces) > 1:
        which = "largest" if largest else "only one that is near and clear"
        return f"{len(sighting.faces)} faces. Took the {which}"
    return ""
