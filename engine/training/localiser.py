"""Training the detector and the shape model on a folder of annotated pictures."""

from collections.abc import Callable, Collection
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from engine.acquisition.given import DlibDataset, is_usable, open_landmarks
from engine.errors import InputError
from engine.files.databases.protocol import name_some
from engine.files.databases.reading import is_protocol_folder, read_protocol_folder
from engine.files.media.images import list_pictures, natural_key, read_image
from engine.files.model_file import Card, ModelFile
from engine.progress import Progress, ProgressStep, silent
from engine.vision.augmentation.annotated import AnnotatedImage
from engine.vision.detection.detector import Detector
from engine.vision.detection.settings import DetectorSettings
from engine.vision.detection.training import train_detector
from engine.vision.landmarks.shape_model import ShapeModel
from engine.vision.landmarks.training import ShapeSettings, train_shape_model
from engine.vision.localiser import Localiser


@dataclass(frozen=True)
class Part:
    title: str
    summary: str
    settings_class: type[Any]
    train: Callable[..., ModelFile]
    fit_into: Callable[[Localiser, ModelFile], Localiser]
    """The same localiser with another model for this part."""


PARTS = {
    "detector": Part(
        "Face detector",
        "A boosted cascade on the modified census transform, which finds faces at any scale.",
        DetectorSettings,
        train_detector,
        lambda old, model: Localiser(Detector(model), old.shape_model, old.method),
    ),
    "shape": Part(
        "Shape model",
        "The shapes that 68 landmarks may take, and local models that move them into place.",
        ShapeSettings,
        train_shape_model,
        lambda old, model: Localiser(old.detector, ShapeModel(model), old.method),
    ),
}
"""The localiser's models, by the `kind` of their files."""


@dataclass(frozen=True)
class Annotations:
    """A folder of pictures, dlib's XML, or a protocol folder, of which the training list is used."""

    path: Path
    root: Path | None = None
    landmarks: Path | None = None
    """A CSV, dlib's XML or a folder of `.pts` files. If None, `.pts` files lie beside the pictures."""
    negatives: Path | None = None
    """A folder of pictures without faces."""


def train_on_annotations(
    kind: str,
    annotations: Annotations,
    settings: Any = None,
    progress: Progress = silent,
    held_out: Collection[Path] = (),
) -> ModelFile:
    annotated, title = annotated_faces(annotations), annotations.path.resolve().name
    negatives_folder = annotations.negatives
    listed = (
        [] if negatives_folder is None else list_pictures(negatives_folder, recursive=True, unread_too=True)
    )
    unread = _unreadable([*(face.path for face in annotated), *listed], progress)
    annotated = [face for face in annotated if face.path not in held_out and face.path not in unread]
    negatives = [path for path in listed if path not in unread]
    faces = [face for face in annotated if is_usable(face.points)]
    pictures = len({face.path for face in faces})
    among = f"{len(faces)} faces in " if len(faces) > pictures else ""
    facts = [f"Trained on {among}{pictures} annotated pictures of {title}."]
    if unread:
        facts.append(f"Pictures that cannot be read were left out: {name_some([p.name for p in unread])}.")
    if sparse := len(annotated) - len(faces):
        facts.append(f"Left out for lack of half their landmarks: {sparse} of the {len(annotated)} faces.")
    if negatives_folder is not None:
        if not negatives:
            raise InputError(f"{negatives_folder} holds no pictures. Choose a folder of faceless pictures.")
        facts.append(f"{len(negatives)} pictures without faces, from {negatives_folder.resolve().name}.")
    card = Card(data=facts, terms=[f"The terms of {title} apply to this model."])
    part = PARTS[kind]
    return part.train(faces, negatives, settings or part.settings_class(), card=card, progress=progress)


def _unreadable(paths: list[Path], progress: Progress) -> list[Path]:
    distinct, unread = list(dict.fromkeys(paths)), []
    for done, path in enumerate(distinct, 1):
        try:
            read_image(path)
        except InputError:
            unread.append(path)
        progress(ProgressStep("Reading pictures", done, len(distinct)))
    return unread


def annotated_faces(annotations: Annotations) -> list[AnnotatedImage]:
    path, origin = annotations.path, annotations.landmarks
    if path.is_file():
        if path.suffix.lower() != ".xml" or origin is not None:
            raise InputError(f"{path} is a file. Give a folder of pictures, or dlib's XML by itself.")
        origin = path
    landmarks = open_landmarks(origin)
    if path.is_dir() and is_protocol_folder(path):
        listed = read_protocol_folder(path, annotations.root or path).train
        people = {
            sample.path: sample.subject for sample in sorted(listed, key=lambda one: natural_key(one.path))
        }
    else:
        folder = (annotations.root or path.parent) if path.is_file() else path
        if path.is_file() and annotations.root is None and isinstance(landmarks, DlibDataset):
            pictures = landmarks.pictures()
        else:
            pictures = list_pictures(folder, recursive=True)
        people = {each: "" if each.parent == folder else str(each.parent) for each in pictures}
    if missing := [picture for picture in people if not picture.is_file()]:
        raise InputError(
            f"{len(missing)} of the {len(people)} pictures in {path} are missing: {name_some(missing)}. "
            "Give the folder that holds them as the root."
        )
    faces = [
        AnnotatedImage(picture, points, person)
        for picture, person in people.items()
        for points in landmarks.faces(picture)
    ]
    if not faces:
        wanted = f"has landmarks in {origin}" if origin else "has a .pts file beside it"
        raise InputError(
            f"No picture in {annotations.root or path} {wanted}. "
            "Choose a folder of annotated pictures, or name the CSV or XML that holds their landmarks."
        )
    if eyes := [face.path for face in faces if len(face.points) == 2]:
        raise InputError(
            f"Only the eyes are marked in {name_some(eyes)}. Give the 68 points of XM2VTS or iBUG."
        )
    return faces
