"""What a generative model has learned, and faces drawn from it. Pictures are as in `decomposition`."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from engine.arrays import Floats, Integers
from engine.explain.decomposition import Decomposition, identity_of, split
from engine.model_caches import cached_by_model
from engine.models.liv.linear import LinearModel
from engine.models.liv.mixture import MixtureModel
from engine.models.liv.patches import PatchModel
from engine.models.liv.tied import TiedModel
from engine.systems.appearance.meanings import OPENING, SMILE, TURN
from engine.systems.capabilities import Generative, HasDirections, HasLibrary, NamesNoise
from engine.systems.pixels.values import SHAPE
from engine.vision.face import FaceImage

DIRECTIONS = 6
AMOUNTS = (-2.0, -1.0, 0.0, 1.0, 2.0)
"""Standard deviations along a direction."""
_MIDDLE = len(AMOUNTS) // 2
# A turn is in degrees. The person's mouth is neutral and closed, so it can only go one way.
_NAMED_AMOUNTS = {TURN: (-30.0, -15.0, 0.0, 15.0, 30.0)} | dict.fromkeys(
    (SMILE, OPENING), (0, 0.75, 1.5, 2.25, 3)
)
_PORTRAIT_SPREAD = 0.7  # scales drawn identities, because draws far from the mean do not look like faces


class Directions(NamedTuple):
    """The directions along which F or G moves the picture most. Each is one standard deviation long."""

    steps: Floats
    """(at most DIRECTIONS, d): one direction in each row, for a model of d features."""
    variance: Floats
    """(d,): each feature's variance, summed over all directions."""


@dataclass(frozen=True, eq=False)
class Learned:
    """The parameters of a model or mixture component, as pictures. Spreads are standard deviations."""

    weight: float
    mean: Floats
    signal_spread: Floats
    structured_spread: Floats | None
    residual_spread: Floats


@dataclass(frozen=True, eq=False)
class Belief:
    """The posterior over one person's noise-free face, after some pictures of them."""

    pictures: int
    draws: Floats
    """Frames of posterior samples, which form a smooth closed loop."""
    spread: Floats
    """The posterior standard deviation of brightness."""

    @property
    def uncertainty(self) -> float:
        return float(
            np.sqrt((self.spread**2).sum() / max(np.count_nonzero(self.spread > 0.05 * self.spread.max()), 1))
        )


@dataclass(frozen=True, eq=False)
class Mosaic:
    parts: Decomposition
    library: Floats
    """(entries, 70, 70, 3): picture l holds entry l of every patch."""
    places: Integers
    """(70, 70): the number of the patch that each pixel lies in."""
    chosen: Integers
    """(70, 70): the most probable entry of the patch that each pixel lies in."""


@cached_by_model
def _directions(model: LinearModel) -> tuple[Directions, Directions]:
    def principal(factors: Floats) -> Directions:
        columns = model.span.expand(factors)
        turn = np.linalg.eigh(columns.T @ columns)[1]
        steps = (columns @ turn[:, : -DIRECTIONS - 1 : -1]).T
        steps *= np.sign(steps[np.arange(len(steps)), np.abs(steps).argmax(axis=1)])[:, None]
        return Directions(steps, np.einsum("dk,dk->d", columns, columns))

    return principal(model.identity_factors), principal(model.noise_factors)


def learned(scorer: Generative) -> list[Learned]:
    """One entry, or one for each component of a mixture."""
    level, model = scorer.average().level, scorer.model

    def entry(weight: float, component: Any) -> Learned:
        noise = _directions(component)[1] if isinstance(component, LinearModel) else None
        structured = level.spread(noise.variance) if noise and len(noise.steps) else None
        signal, residual = (
            level.spread(component.signal_variance(component.prior)),
            level.spread(component.noise_variance),
        )
        return Learned(weight, level.picture(component.mean), signal, structured, residual)

    if isinstance(model, MixtureModel | TiedModel):
        return [entry(*pair) for pair in zip(np.exp(model.log_weights), model.components, strict=True)]
    return [entry(1.0, model)]


def beliefs(
    scorer: Generative, faces: Sequence[FaceImage], counts: Sequence[int], frames: int, track: Any = None
) -> list[Belief]:
    """The posterior after the first `count` faces, for each count. All use the same random numbers."""
    observations, model = [scorer.observe(face) for face in faces], scorer.model
    normals = _normal_loop(model.draw_size, frames)
    level = observations[0].level.standard

    def belief(count: int) -> Belief:
        identity = identity_of(observations[:count], track) if count else model.prior
        draws = model.mean + model.draw_signals(identity, normals)
        return Belief(count, level.picture(draws), level.spread(model.signal_variance(identity)))

    return [belief(count) for count in counts]


def _normal_loop(size: int, frames: int) -> Floats:
    """(frames, size): a smooth closed path, on which every point is exactly standard normal."""
    angles = np.outer(np.arange(frames) * 2 * np.pi / frames, [1, 2, 3])
    waves = np.hstack([np.cos(angles), np.sin(angles)]) / np.sqrt(3)
    return waves @ np.random.default_rng(0).standard_normal((6, size))


class Variations(NamedTuple):
    """Five people, and five pictures of one of them.

    `identity` and `noise` are the direction that each row varies along, or None if it was drawn at random.
    """

    people: Floats
    pictures: Floats
    """Pictures of the person in the middle of `people`."""
    identity: int | None
    noise: int | None
    counts: tuple[int, int]
    """How many directions of identity and of noise the model has."""
    amounts: Sequence[float]
    """The amount of noise in each picture, in standard deviations, or in degrees if `turned`."""
    turned: bool


def variations(
    scorer: Generative,
    faces: Sequence[FaceImage],
    identity: int | None,
    noise: int | None,
    seed: int = 0,
    track: Any = None,
) -> Variations:
    """The person in `faces`, or the mean face, moved along one direction of identity and one of noise.

    For None, or a direction that the model lacks, the row is drawn at random from the model. If the model has
    named noise directions, only those are used, and drawn identities stay nearer the mean.
    """
    named, faces = scorer if isinstance(scorer, NamesNoise) else None, () if identity is None else faces
    observations = [scorer.observe(face) for face in faces] or [scorer.average()]
    statistics = identity_of(observations, track) if faces else scorer.model.prior
    steps = _steps(scorer, statistics)
    identity, noise = (
        None if direction is None or direction >= len(available) else direction
        for direction, available in zip((identity, noise), steps, strict=True)
    )
    random = np.random.default_rng(seed)
    drawn = [scorer.model.draw_person(len(AMOUNTS), random) for _ in AMOUNTS if None in (identity, noise)]
    person = scorer.model.mean + (split(observations[0], statistics).values.signal if faces else 0)
    if identity is None:
        people = np.array([each.mean + (_PORTRAIT_SPREAD if named else 1) * each.signal for each in drawn])
        people[_MIDDLE] = person if faces else people[_MIDDLE]
    else:
        people = person + np.outer(AMOUNTS, steps[0][identity])
    amounts: Sequence[float] = AMOUNTS
    if noise is None and named:
        changes = np.array([named.drawn_noise(random) for _ in amounts])
    elif noise is None:
        changes = drawn[_MIDDLE].structured if drawn[_MIDDLE].structured.any() else drawn[_MIDDLE].residual
    else:
        amounts = _NAMED_AMOUNTS.get(noise, amounts) if named else amounts
        changes = np.outer(amounts, steps[1][noise])
    turned = False
    if named and noise == TURN:
        changes, turned = np.array([named.turned(yaw) for yaw in amounts]), True
    people, pictures = map(observations[0].level.standard.picture, (people, people[_MIDDLE] + changes))
    return Variations(people, pictures, identity, noise, (len(steps[0]), len(steps[1])), amounts, turned)


def _steps(scorer: Generative, identity: Any) -> tuple[Floats, Floats]:
    """The directions of identity and of noise: in a mixture, those of the likeliest component."""
    if not isinstance(scorer, HasDirections):
        return np.empty(0), np.empty(0)
    if isinstance(scorer, NamesNoise):
        named = [scorer.named_noise(each) for each in np.eye(len(scorer.noise_names))]
        return scorer.identity_steps(DIRECTIONS), np.array(named)
    model: Any = scorer.model
    if isinstance(model, MixtureModel):
        model = model.components[identity.log_posterior.argmax()]
    people, pictures = (each.steps for each in _directions(model))
    return people, pictures


def mosaic(scorer: HasLibrary, face: FaceImage | None) -> Mosaic:
    """The patch model's library, and the entry that each patch of `face` selects. None is the mean face."""
    observation, model = scorer.average() if face is None else scorer.observe(face), scorer.model
    assert isinstance(model, PatchModel)
    places = model.patch_of.reshape(SHAPE)[..., 0]
    chosen = observation.statistics.log_posterior.argmax(axis=1)[places]
    return Mosaic(
        split(observation, observation.statistics), observation.level.picture(model.library), places, chosen
    )
