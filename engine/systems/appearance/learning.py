"""Training `liv-appearance`: one PLDA on the principal components of shape and shade, and those of tint."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.linalg import block_diag

from engine.arrays import Booleans, Floats, Integers
from engine.files.model_file import Arrays
from engine.models.liv.basis import Basis, covariance_factors, shrunk
from engine.models.liv.labelled import check_people
from engine.models.liv.linear import LinearModel
from engine.models.liv.plda import PLDA
from engine.parallel import map_in_order
from engine.progress import Progress, ProgressStep
from engine.settings import setting
from engine.systems.appearance.meanings import Meanings, learn_meanings
from engine.systems.appearance.reference_frame import COLOUR, GREY, LENGTH, ReferenceFrame
from engine.systems.appearance.today import HAIR_SPREAD
from engine.systems.appearance.tone import ToneNetwork, tone_factors
from engine.systems.contract import TrainingSet
from engine.vision.augmentation.variations import refilmed
from engine.vision.face import FaceImage

_LEAST_NOISE, _LEAST_TINT_NOISE = 0.03**2, 0.01**2
_FRAME_FACES, _FILMED_FACES = 500, 8000
_FILMED_SHARE = 0.5  # the assumed share of webcam pictures among the faces that the model will score
_HAIR_FACTORS = 80
# A factor on EM's deviation of tint noise, since dehazing and coloured lamps tint a face unevenly.
_TINT_SPREAD = 1.75
# A minimum, since with a component for each picture the basis would store the pictures.
_PICTURES_PER_COMPONENT = 6
# A factor on the named noise's deviation in training, so that a broad smile still counts as noise.
_NAMED_SPREAD = 4.0


@dataclass(frozen=True)
class AppearanceSettings:
    basis: int = setting(
        900, "How many principal components of shape and shade F and G are built from.", 2, 1500
    )
    identity_factors: int = setting(
        700, "The length of h, without the hair's and the tone's factors.", 1, 1500
    )
    noise_factors: int = setting(
        400, "How many ways pictures of one person differ across the components.", 0, 1500
    )
    colour_basis: int = setting(100, "How many principal components of colour there are.", 1, 300)
    shrinkage: float = setting(0.05, "The share of each component's noise that is added after EM.", 0.0, 10.0)
    noise_share: float = setting(
        0.2,
        "The share of the noise's variance that is kept out of pictures of the person. The rest, such as a "
        "beard or a year's age, is drawn with them.",
        0.05,
        1.0,
    )
    iterations: int = setting(8, "The most rounds of EM.", 1, 1000)
    seed: int = setting(0, "Chooses the point that training starts from.", 0)


class _MeasuredFaces(NamedTuple):
    samples: Floats
    redness: Floats
    grey: Booleans


def learn_arrays(data: TrainingSet, settings: AppearanceSettings, progress: Progress) -> Arrays:
    names, people = np.unique(list(data.people), return_inverse=True)
    check_people(len(names), len(people))
    random, count = np.random.default_rng(settings.seed), len(people)
    frame = ReferenceFrame.of([data.faces[row] for row in random.permutation(count)[:_FRAME_FACES].tolist()])
    # A mirror image counts as another person, since the hair is parted on the other side.
    people = np.append(people, people + len(names))
    filmed = np.argsort(random.random(2 * count) + (np.bincount(people)[people] < 2))[:_FILMED_FACES]
    samples, redness, grey = _measure_faces(frame, data, filmed, settings.seed, progress)
    originals = slice(2 * count)

    progress(ProgressStep("Finding the principal components", 0, 0))
    basis = _basis(samples[originals], ~grey[originals], people, settings, random)
    coordinates = basis.coordinates(samples[:, : len(basis.mean)]).astype(np.float32)
    coordinates, camera = coordinates[originals], coordinates[originals.stop :] - coordinates[filmed]
    meanings = learn_meanings(frame, samples[originals], coordinates, people)
    neutral = coordinates - (meanings.never_identity @ meanings.directions).astype(np.float32)
    inner, hair_factors = _widened(_plda(neutral, people, settings, progress), camera, meanings, basis, frame)

    contrasts = np.array([frame.contrasts(each, grey=row % 5 == 4) for row, each in enumerate(samples)])
    tone = ToneNetwork.learn(contrasts, redness[originals], people, filmed, settings.seed)
    arrays = {
        "frame": frame.shape,
        "hair_factors": np.array([hair_factors]),
        "noise_share": np.array([settings.noise_share]),
        **_model_arrays(inner, meanings, basis),
        **_tone_arrays(tone, contrasts[originals], inner, coordinates),
    }
    return {**{name: array.astype(np.float32) for name, array in arrays.items()}, "basis": basis.columns}


def _plda(neutral: Floats, people: Integers, settings: AppearanceSettings, progress: Progress) -> LinearModel:
    estimator = PLDA(
        settings.identity_factors,
        settings.noise_factors,
        max_iter=settings.iterations,
        min_noise=1.0,
        random_state=settings.seed,
    )
    return shrunk(estimator.fit(neutral, people, progress=progress).model_, settings.shrinkage)


def _widened(
    learned: LinearModel, camera: Floats, meanings: Meanings, basis: Basis, frame: ReferenceFrame
) -> tuple[LinearModel, int]:
    """The model with extra noise in G and hair factors first in F, and the number of hair factors.

    The extra noise is the named noise and the camera's. `camera` holds the changes that simulated webcams
    made to the coordinates of training faces.
    """
    named = meanings.directions.T * _NAMED_SPREAD * np.sqrt((meanings.amounts**2).mean(axis=0))
    within = learned.noise_factors @ learned.noise_factors.T + np.diag(learned.noise_variance)
    within += _FILMED_SHARE * camera.T @ camera / len(camera)
    masking = basis.masking(frame.hair[: len(basis.mean)])
    hair = HAIR_SPREAD * covariance_factors(masking @ within @ masking)[:, -_HAIR_FACTORS:]
    identity = np.hstack([hair, learned.identity_factors])
    spreads = np.where(basis.columns[GREY].any(axis=0), 1, _TINT_SPREAD)
    noise = np.hstack([covariance_factors(within * np.outer(spreads, spreads), 1), named])
    return LinearModel.of(learned.mean, identity, noise, np.ones(len(noise))), hair.shape[1]


def _model_arrays(inner: LinearModel, meanings: Meanings, basis: Basis) -> Arrays:
    """Directions are stored as weights of the basis's columns. F gains an empty column for the tone."""
    model = basis.lift(inner)
    return {
        "mean": model.mean,
        "identity_factors": np.pad(model.identity_factors, ((0, 0), (0, 1))),
        "noise_factors": model.noise_factors,
        "noise_variance": basis.noise_variance,
        "meanings": meanings.directions @ basis.to_columns.T,
        "meaning_spreads": meanings.amounts.std(axis=0),
    }


def _tone_arrays(tone: ToneNetwork, contrasts: Floats, inner: LinearModel, coordinates: Floats) -> Arrays:
    tones = tone(contrasts)
    return {
        "tone_hidden": tone.hidden,
        "tone_output": tone.output,
        "tone_mean": np.array([tones.mean()]),
        "tone_factors": tone_factors(inner, coordinates, tones),
    }


def _measure_faces(
    frame: ReferenceFrame, data: TrainingSet, filmed: Integers, seed: int, progress: Progress
) -> _MeasuredFaces:
    """Measure every face, then every mirror image, then the rows `filmed` through a simulated webcam."""
    count = len(data.people)
    rows = np.append(np.arange(2 * count), filmed)
    faces = _MeasuredFaces(
        np.empty((len(rows), LENGTH), np.float32), np.empty(len(rows)), np.empty(len(rows), bool)
    )

    def read(place: int) -> None:
        face: FaceImage = data.faces[int(rows[place] % count)]
        face = face if rows[place] < count else face.mirrored()
        measured = frame.read(
            face if place < 2 * count else refilmed(face, np.random.default_rng([seed, place]))
        )
        faces.samples[place], faces.redness[place], faces.grey[place] = (
            measured.values,
            measured.skin[0],
            measured.grey,
        )

    map_in_order(read, range(len(rows)), "Warping faces", progress)
    return faces


def _basis(
    samples: Floats,
    coloured: Booleans,
    people: Integers,
    settings: AppearanceSettings,
    random: np.random.Generator,
) -> Basis:
    """The principal components of shape and shade, and of tint if enough people have colour pictures."""

    def learned(rows: Floats, size: int, least_noise: float) -> Basis:
        size = min(size, max(len(rows) // 2 // _PICTURES_PER_COMPONENT, 2))
        return Basis.learn(rows, size, least_noise, random)

    shade = learned(samples[:, GREY], settings.basis, _LEAST_NOISE)
    if np.bincount(people[coloured], minlength=1).max() < 2 or len(set(people[coloured])) < 3:
        return shade
    tint = learned(samples[coloured, COLOUR], settings.colour_basis, _LEAST_TINT_NOISE)
    return Basis(
        np.append(shade.mean, tint.mean),
        block_diag(shade.columns, tint.columns),
        np.append(shade.noise_variance, tint.noise_variance),
    )
