"""The scorer of `liv-appearance`, which shares its scoring with the pixel systems."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

import cv2
import numpy as np
from scipy.linalg import block_diag

from engine.arrays import Booleans, Floats
from engine.files.model_file import Arrays
from engine.models.liv.byte_span import ByteSpan
from engine.models.liv.latent import LatentModel
from engine.models.liv.linear import LinearModel, contributions
from engine.models.liv.noise import Noise
from engine.progress import Progress
from engine.systems.appearance.learning import AppearanceSettings, learn_arrays
from engine.systems.appearance.meanings import MEANINGS, OPENING, SMILE, TURN
from engine.systems.appearance.portrait import Portrait
from engine.systems.appearance.reference_frame import COLOUR, LAYOUT, LENGTH, SIDE, ReferenceFrame
from engine.systems.appearance.today import DrawnAsToday
from engine.systems.appearance.tone import NOISE_SPREAD, ToneNetwork
from engine.systems.capabilities import HasDirections, NamesNoise
from engine.systems.contract import TrainingSet
from engine.systems.pixels.missing import MaskedModels, checked_mask
from engine.systems.pixels.observation import EvidenceMap, Observation
from engine.systems.pixels.observer import Observer
from engine.systems.pixels.scorer import PixelScorer
from engine.vision.face import FaceImage

_MOST_STEPS = 8
_CELL = 10  # pixels of the map of evidence


def _observed(grey: bool, tone: bool) -> Booleans:
    observed = np.ones(LENGTH, bool)
    observed[COLOUR], observed[-1] = not grey, tone
    return observed


class _Models(MaskedModels):
    def __init__(self, whole: LinearModel, frame: ReferenceFrame, tone: ToneNetwork | None) -> None:
        super().__init__(whole)
        self.frame, self.tone = frame, tone

    def observed(self, grey: bool, hidden: Booleans | None) -> Booleans:
        observed = _observed(grey, self.tone is not None)
        return observed if hidden is None else observed & ~self.frame.under(hidden)


@dataclass(frozen=True, eq=False)
class _Observer(Observer):
    models: _Models

    def observe(self, face: FaceImage) -> Observation:
        """Measure a face. If the skin tone cannot be estimated, it is predicted from the identity."""
        frame, tone = self.models.frame, self.models.tone
        measured = frame.read(face, checked_mask(face), grey=not self.knows_colour)
        if tone:
            measured.values[-1] = tone(frame.contrasts(measured.values))
        model: Any = self.models.of(measured.grey, measured.hidden)
        statistics = model.statistics(measured.values[None])
        if not model.span.noise.observed[-1]:
            measured.values[-1] = model.mean[-1] + model.identity_factors[-1] @ statistics.posterior()
        canvas = Portrait.lit_as(frame, measured)
        return Observation(measured.values, model, canvas, measured.grey, measured.hidden, known=statistics)


@dataclass(frozen=True, eq=False)
class AppearanceScorer(PixelScorer, HasDirections, NamesNoise):
    observer: _Observer
    meanings: Floats
    """(meanings + 1, q): the named directions of noise, as weights of the basis's columns."""
    spreads: Floats

    summary = "PLDA on a face's shape and its colours without that shape: it can draw the person."
    Settings = AppearanceSettings

    @classmethod
    def learn(cls, data: TrainingSet, settings: AppearanceSettings, progress: Progress) -> Arrays:
        return learn_arrays(data, settings, progress)

    @classmethod
    def load(cls, arrays: Arrays, settings: AppearanceSettings) -> Self:
        """The tone is one more feature, with a column of the basis to itself.

        A model without a network for the tone was trained by version 0.2, on faces with their haze.
        """
        stored, tone = arrays["basis"], arrays["tone_factors"]
        network = (
            ToneNetwork(arrays["tone_hidden"], arrays["tone_output"]) if "tone_hidden" in arrays else None
        )
        unlearned = LENGTH - 1 - len(stored)
        if (
            stored.dtype != np.int8
            or len(stored) not in (COLOUR.start, LENGTH - 1)
            or arrays["noise_variance"].min() <= 0
        ):
            raise ValueError("its basis does not fit its frame")
        basis = block_diag(np.pad(stored, ((0, unlearned), (0, 0))), np.ones((1, 1), np.int8))
        identity = np.vstack(
            [arrays["identity_factors"], np.pad(tone, (0, arrays["identity_factors"].shape[1] - len(tone)))]
        )
        noise = np.pad(arrays["noise_factors"], ((0, 1), (0, 0)))
        variance = np.pad(arrays["noise_variance"].astype(float), (0, unlearned + 1), constant_values=1e-6)
        variance[-1] = NOISE_SPREAD**2
        span = ByteSpan(Noise(variance, _observed(unlearned > 0, network is not None)), basis)
        mean = np.append(np.pad(arrays["mean"], (0, unlearned)), arrays.get("tone_mean", np.float32(0)))
        model = DrawnAsToday(mean, identity.astype(float), noise.astype(float), span)
        if network:
            hair = np.eye(model.draw_size, int(arrays["hair_factors"][0]))
            model = replace(model, noise_share=float(arrays["noise_share"][0]), hair=hair)
        model = model.diagonalised()
        meanings = np.pad(arrays["meanings"], ((0, 0), (0, basis.shape[1] - arrays["meanings"].shape[1])))
        frame = ReferenceFrame(arrays["frame"].reshape(-1, 2), network is not None, LAYOUT.unpack(mean).shade)
        return cls(
            _Observer(_Models(model, frame, network), not unlearned), meanings, arrays["meaning_spreads"]
        )

    def average(self) -> Observation:
        grey = not self.observer.knows_colour
        return Observation(self.model.mean, self.model, Portrait(self.observer.models.frame, grey), grey)

    @property
    def noise_names(self) -> tuple[str, ...]:
        return MEANINGS

    def identity_steps(self, count: int) -> Floats:
        return self._identity_steps[:count]

    def named_noise(self, amounts: Floats) -> Floats:
        scaled = amounts * self.spreads[:-1]
        return self._noise_steps @ np.append(scaled, scaled[TURN] ** 2)

    def named_part(self, seen: Observation, signal: Floats) -> Floats:
        assert isinstance(seen.model, LinearModel)
        products = seen.model.products(seen.values - signal, self.meanings.T.astype(float))[0]
        return self._noise_steps @ np.linalg.lstsq(products[1:, 1:], products[1:, 0])[0]

    def drawn_noise(self, random: np.random.Generator) -> Floats:
        amounts = random.standard_normal(len(MEANINGS)).clip(-1.5, 1.5)
        amounts[[SMILE, OPENING]] = abs(amounts[SMILE]) * np.array([1.6, random.random()])
        return self.named_noise(amounts)

    def turned(self, degrees: float) -> Floats:
        return self.named_noise((np.arange(len(MEANINGS)) == TURN) * degrees / self.spreads[TURN])

    def evidence_map(self, gallery: Observation, probe: Observation) -> EvidenceMap:
        """Each square's term of the log ratio.

        A landmark's term goes to the square that holds it. Terms without a position are spread over the head.
        """
        sides: Any = [
            (observation.model, observation.values, observation.statistics)
            for observation in (gallery, probe)
        ]
        placed, rest = contributions(*sides)
        fields, frame = LAYOUT.unpack(placed), self.observer.models.frame
        pixels = fields.shade + fields.tint.sum(axis=2).repeat(2, axis=0).repeat(2, axis=1) / 4
        x, y = frame.shape.round().astype(int).clip(0, SIDE - 1).T
        np.add.at(pixels, (y, x), fields.shape.sum(axis=1))
        pixels += (rest + fields.cues.sum() + fields.tone) * frame.portrait[..., 0] / frame.portrait.sum()
        return EvidenceMap(
            pixels.reshape(SIDE // _CELL, _CELL, -1, _CELL).sum(axis=(1, 3)), _CELL, True, SIDE
        )

    @cached_property
    def _identity_steps(self) -> Floats:
        """Directions of identity, ranked by their effect on the face. Hair varies more, but tells less."""
        model: LatentModel[Any] = self.model
        assert isinstance(model, LinearModel)
        face = model.span.given(self.observer.models.frame.hair < 0.02)
        turn = np.linalg.eigh(face.gram(model.identity_factors))[1][:, : -_MOST_STEPS - 1 : -1]
        steps = model.span.expand(model.identity_factors @ turn).T
        return steps * np.sign(steps.sum(axis=1))[:, None]

    @cached_property
    def _noise_steps(self) -> Floats:
        model: LatentModel[Any] = self.model
        assert isinstance(model, LinearModel)
        steps = np.ascontiguousarray(model.span.expand(self.meanings.T).T)
        for step in (steps[TURN], steps[-1]):
            # The warp folds on the far side of a turned head, and its creases are no part of a turn.
            shade = LAYOUT.unpack(step).shade
            shade[:] = cv2.GaussianBlur(cv2.medianBlur(shade, 5), (0, 0), 1.5)
        return steps.T
