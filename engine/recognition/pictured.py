"""The faces in a few files that all show one person."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from engine.errors import InputError, NoFaceError
from engine.vision.face import FaceImage

if TYPE_CHECKING:
    from engine.vision.localiser import Localiser

MOST_FACES = 32


@dataclass(frozen=True, eq=False)
class Pictured:
    faces: tuple[FaceImage, ...]
    left_out: tuple[str, ...] = ()
    """Why some files gave none."""


def read_faces(paths: Sequence[Path], localiser: "Localiser") -> Pictured:
    """The largest face of each picture, and the first face of each clip. Folders give their pictures."""
    from engine.recognition.probes import expand_folders, follow_faces  # loads Numba

    files, faces, left_out = expand_folders(paths), [], []
    if len(files) > MOST_FACES:
        left_out.append(f"Only the first {MOST_FACES} of {len(files)} files were read.")
    for path in files[:MOST_FACES]:
        try:
            frames = follow_faces(path, localiser)
            faces.append(next(FaceImage.cut(image, found[0].points) for _, image, found in frames if found))
        except StopIteration:
            left_out.append(
                f"No face was found in {path}. Use a sharp picture of a face seen from the front."
            )
        except InputError as error:
            left_out.append(str(error))
    if not faces:
        raise NoFaceError(" ".join(left_out[:3]))
    return Pictured(tuple(faces), tuple(left_out))
