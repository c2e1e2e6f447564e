"""Training `liv-landmarks`."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import scipy

from engine.arrays import Floats, Integers
from engine.files.model_file import Arrays
from engine.models.liv.labelled import check_people
from engine.models.liv.linear import LinearModel
from engine.models.liv.linear_em import leading_factors
from engine.models.liv.plda import PLDA
from engine.parallel import map_in_order
from engine.progress import Progress
from engine.settings import setting
from engine.systems.contract import TrainingSet
from engine.systems.landmarks.occlusion import HIDDEN_SHARE, OcclusionDetector, occluded_shares
from engine.systems.landmarks.parts import SiteProjection, TextureReader, scatter
from engine.vision.augmentation.occluders import random_occluder
from engine.vision.augmentation.variations import deformed, loosely_fitted, refilmed
from engine.vision.face import FaceImage
from engine.vision.features.sites import PART_REGIONS, PART_WEIGHTS, PARTS
from engine.vision.regions import Region

_BASIS_FACES = 100  # each face has hundreds of histograms, so these are enough to learn their basis
_OCCLUDED_FACES = 6000  # about five for each weight of a site's occlusion detector
_CHIMERA_FACES = 6
_OCCLUSION_FACTORS = 24
PLAIN_AXES = 128
_HIDDEN_SLIP = 0.04  # pupil distances by which a fit misses a landmark that is occluded
# The projection was fitted to separate the training people, so on them it underestimates the noise and
# overestimates the identity.
_NOISE_SHRINKAGE, _TRUSTED_IDENTITY = 0.25, 0.5


@dataclass(frozen=True)
class LandmarkSettings:
    part_size: int = setting(40, "How many numbers describe each part of the face.", 2, 64)
    identity_factors: int = setting(320, "The number of identity factors.", 1, 512)
    noise_factors: int = setting(700, "The number of noise factors.", 0, 1024)
    variations: int = setting(1, "Simulated cameras and expressions for each training face.", 0, 8)
    chimeras: int = setting(300, "Extra training people, each put together from parts of real ones.", 0, 2000)
    iterations: int = setting(8, "Iterations of EM.", 1, 200)
    seed: int = setting(0, "The seed of every random choice.", 0, 2**31 - 1)


def learn_arrays(data: TrainingSet, settings: LandmarkSettings, progress: Progress) -> Arrays:
    names, people = np.unique(list(data.people), return_inverse=True)
    check_people(len(names), len(people))
    random = np.random.default_rng(settings.seed)
    basis_faces = [data.faces[int(index)] for index in random.permutation(len(people))[:_BASIS_FACES]]
    reader = TextureReader.learn([*basis_faces[::2], *(refilmed(face, random) for face in basis_faces[1::2])])
    textures = _varied_textures(data.faces, reader, settings, progress)
    # A variation is not a new session, so each round of variations counts as different people.
    people = (people + len(names) * np.arange(settings.variations + 1)[:, None]).ravel()
    projection = SiteProjection.learn(textures, people, settings.part_size)
    # Project the two views in both orders, so that a mirrored picture matches its original.
    blocks = np.array_split(textures, len(textures) // 256 + 1)
    orientations = [
        np.concatenate([projection.parts(block[:, ::way]) for block in blocks]) for way in (1, -1)
    ]
    del textures, blocks
    flipped = random.random((len(people), 1, 1)) < 0.5
    parts = np.concatenate([np.where(flipped, *orientations), np.where(~flipped, *orientations)])
    people = np.append(people, people + people.max() + 1)
    parts, labels = _with_chimeras(parts, people, PART_WEIGHTS @ reader.sites.frontal, settings, random)
    model = _plda(parts.reshape(len(parts), -1), labels, settings, progress)
    detector, occlusion_factors = _learn_occlusions(data.faces, reader, projection, settings.seed, progress)
    return {
        "frontal": reader.sites.frontal.astype(np.float32),
        "histogram_basis": reader.basis,
        "site_means": projection.means.astype(np.float16),
        "site_directions": projection.directions.astype(np.float16),
        "site_weights": detector.site_weights,
        "region_weights": detector.region_weights,
        "cover_factors": occlusion_factors.astype(np.float16),
        "mean": model.mean.astype(np.float32),
        "identity_factors": model.identity_factors.astype(np.float16),
        "noise_factors": model.noise_factors.astype(np.float16),
        "noise_variance": model.noise_variance.astype(np.float32),
        "likeness_axes": likeness_axes(model.diagonalised()).astype(np.float16),
    }


def likeness_axes(model: LinearModel) -> Floats:
    """(d, q + plain): the q axes of the factors' span in which the noise is white, those of identity first,
    and then the leading principal components. The diagonal noise must be a sphere."""
    factors = np.hstack([model.identity_factors, model.noise_factors])
    components = scipy.linalg.svd(factors, full_matrices=False)[0]
    span = components[:, : max(model.draw_size, model.noise_factors.shape[1])]
    noise = span.T @ model.noise_factors
    variances, turn = scipy.linalg.eigh(noise @ noise.T + model.noise_variance.mean() * np.eye(len(noise)))
    whitening = span @ turn / np.sqrt(variances)
    axes = scipy.linalg.qr(whitening.T @ model.identity_factors)[0]
    return np.hstack([whitening @ axes, span[:, :PLAIN_AXES]])


def _plda(samples: Floats, people: Integers, settings: LandmarkSettings, progress: Progress) -> LinearModel:
    """Fit the PLDA by EM within the leading principal components, so the noise along all of F is learned."""
    mean = samples.mean(axis=0)
    size = min(max(settings.identity_factors, settings.noise_factors), len(mean), len(samples) // 2)
    basis = scipy.linalg.eigh(scatter(samples - mean), subset_by_index=(len(mean) - size, len(mean) - 1))[1]
    coordinates = (samples - mean) @ basis.astype(np.float32)
    inner = (
        PLDA(
            settings.identity_factors,
            settings.noise_factors,
            max_iter=settings.iterations,
            random_state=settings.seed,
        )
        .fit(coordinates, people, progress=progress)
        .model_
    )
    variances, directions = scipy.linalg.eigh(
        inner.noise_factors @ inner.noise_factors.T + np.diag(inner.noise_variance)
    )
    outside = samples.var(axis=0).sum() - coordinates.var(axis=0).sum()
    floor = max(_NOISE_SHRINKAGE * (variances.sum() + outside), 1e-3) / len(mean)
    return LinearModel.of(
        mean + basis @ inner.mean,
        basis @ inner.identity_factors * np.sqrt(_TRUSTED_IDENTITY),
        basis @ directions * np.sqrt((1 - _NOISE_SHRINKAGE) * variances.clip(0)),
        np.full(len(mean), floor),
    )


def _varied_textures(
    faces: Sequence[FaceImage], reader: TextureReader, settings: LandmarkSettings, progress: Progress
) -> Floats:
    """Every face as it is, and then each round of variations."""
    shape = (settings.variations + 1, len(faces), *reader.read(faces[0]).shape)
    textures = np.empty(shape, np.float16)

    def read(index: int) -> None:
        face, random = faces[index], np.random.default_rng([settings.seed, index])
        textures[:, index] = [reader.read(face), *(reader.read(_varied(face, random)) for _ in textures[1:])]

    map_in_order(read, range(len(faces)), "Extracting features", progress)
    return textures.reshape(-1, *shape[2:])


def _varied(face: FaceImage, random: np.random.Generator) -> FaceImage:
    return refilmed(deformed(face, random) if random.random() < 0.5 else face, random)


def _with_chimeras(
    parts: Floats,
    people: Integers,
    positions: Floats,
    settings: LandmarkSettings,
    random: np.random.Generator,
) -> tuple[Floats, Integers]:
    """Add people who take each band of the face from someone else.

    A few hundred people span too few directions of identity, and a stranger's would count as noise.
    """
    count = people.max() + 1
    rows = [
        indices for indices in np.split(people.argsort(), np.bincount(people).cumsum()) if len(indices) > 1
    ]
    folded = np.column_stack([np.abs(positions[:, 0] - positions[:, 0].mean()), positions[:, 1]])
    chimeras = []
    for _ in range(settings.chimeras):
        seeds = folded[random.choice(PARTS, 4, replace=False)]
        region = ((folded[:, None] - seeds) ** 2).sum(axis=-1).argmin(axis=1)
        donors = np.array(
            [random.choice(rows[donor], _CHIMERA_FACES) for donor in random.integers(len(rows), size=4)]
        )
        chimeras.append(parts[donors[region].T, np.arange(PARTS)])
    labels = np.repeat(count + np.arange(settings.chimeras), _CHIMERA_FACES)
    return np.concatenate([parts, *chimeras]), np.concatenate([people, labels])


def _learn_occlusions(
    faces: Sequence[FaceImage],
    reader: TextureReader,
    projection: SiteProjection,
    seed: int,
    progress: Progress,
) -> tuple[OcclusionDetector, Floats]:
    """The occlusion detector, and (regions, d, r) factors of how an occlusion disturbs the visible parts."""

    def example(number: int) -> tuple[Floats, Floats, Floats]:
        random = np.random.default_rng([seed, number, 1])
        face = faces[int(random.integers(len(faces)))]
        face = face.mirrored() if random.random() < 0.5 else face
        occluder = random_occluder(face, random)
        occluded = loosely_fitted(occluder.painted(face, random), random, _HIDDEN_SLIP * occluder.hides(face))
        sides = [
            refilmed(each, np.random.default_rng(number)) if number % 2 else each for each in (face, occluded)
        ]
        textures = np.array([reader.read(each) for each in sides])
        clear, disturbed = projection.parts(textures)
        return textures.astype(np.float16), occluded_shares(face, occluder.mask()), disturbed - clear

    count = min(_OCCLUDED_FACES, 3 * len(faces))
    examples = map_in_order(example, range(count), "Learning what covers a face", progress)
    textures, shares, changes = (np.array(each) for each in zip(*examples, strict=True))
    both = np.stack([0 * shares, shares], axis=1).reshape(-1, len(Region))
    detector = OcclusionDetector.learn(textures.reshape(-1, *textures.shape[2:]), both)
    hidden = shares > HIDDEN_SHARE
    changes = (changes * ~hidden[:, PART_REGIONS, None]).reshape(count, -1)
    factors = np.zeros((len(Region), changes.shape[1], _OCCLUSION_FACTORS))
    for region, rows in enumerate(hidden.T):
        if rows.any():
            leading = leading_factors(changes[rows], _OCCLUSION_FACTORS, np.random.default_rng(seed))
            factors[region, :, : leading.shape[1]] = leading / np.sqrt(rows.sum())
    return detector, factors
