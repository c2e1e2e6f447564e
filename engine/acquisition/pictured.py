"""Reading one face from each of several pictures or videos."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

from engine.acquisition.finding import PersonInFile, find_in_file, first_face
from engine.acquisition.listing import Acquired, FileList, list_files
from engine.files.media.occasion import Occasion
from engine.progress import Progress, ProgressStep, silent
from engine.vision.face import FaceImage
from engine.vision.localiser import Localiser

MOST_FACES = 32  # enough to estimate an identity, and few enough that a large folder is read quickly


@dataclass(frozen=True, eq=False)
class FacesFromFiles:
    faces: tuple[FaceImage, ...]
    left_out: tuple[str, ...] = ()
    """Notes for the user: why files gave no face, which were turned, and which face was taken."""
    occasions: tuple[Occasion, ...] = ()
    """Each face's occasion, if the faces were read from files."""


def read_faces(paths: Sequence[Path], localiser: Localiser, number: int | None = None) -> FacesFromFiles:
    """One face from each picture or clip: the largest, or this `number` from the left."""
    listed = list_files(paths)
    count = len(listed.files)
    notes = [f"Only the first {MOST_FACES} of {count} files were read."] if count > MOST_FACES else []
    first = replace(listed, files=listed.files[:MOST_FACES])
    acquired = first_faces(first, localiser, number)
    found = acquired.required()
    faces, occasions = (
        tuple(followed.samples[0] for followed in found),
        tuple(followed.occasion for followed in found),
    )
    return FacesFromFiles(faces, (*notes, *acquired.notes), occasions)


def first_faces(
    listed: FileList, localiser: Localiser, number: int | None = None, progress: Progress = silent
) -> Acquired[PersonInFile[FaceImage]]:
    """The `first_face` of each file."""
    acquired = Acquired[PersonInFile[FaceImage]](list(listed.left_out))
    for done, path in enumerate(listed.files):
        report = partial(progress, ProgressStep("Finding faces", done, len(listed.files)))
        with acquired.reading(path):
            sightings = find_in_file(path, localiser, videos=listed.videos, on_frame=report)
            acquired.found[path] = first_face(sightings, number)
            acquired.remarks += acquired.found[path].notes(path)
    return acquired
