"""The settings and training samples that all pixel systems share."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from engine.arrays import Floats
from engine.files.model_file import Arrays
from engine.models.liv.labelled import check_people
from engine.progress import Progress, ProgressStep
from engine.settings import setting
from engine.systems.contract import TrainingSet
from engine.systems.pixels.values import LENGTH, pixel_values
from engine.vision.registration import SQUARE, register


@dataclass(frozen=True)
class PixelSettings:
    iterations: int = setting(10, "The most rounds of EM.", 1, 1000)
    least_noise: float = setting(
        0.04, "The least standard deviation of a pixel's noise, where 1 is black to white.", 0.001, 1.0
    )
    seed: int = setting(0, "Chooses the point that training starts from.", 0)

    @property
    def em_parameters(self) -> dict[str, Any]:
        return {"max_iter": self.iterations, "min_noise": self.least_noise**2, "random_state": self.seed}


def registered_samples(data: TrainingSet, progress: Progress) -> tuple[Floats, Arrays]:
    """(n, LENGTH) values, and the array of the model file that says whether any of them had colour."""
    check_people(len(set(data.people)), len(data.people))
    samples, knows_colour = np.empty((len(data.faces), LENGTH), np.float32), False
    for row, face in enumerate(data.faces):
        progress(ProgressStep("Registering faces", row, len(samples)))
        samples[row], _, grey = pixel_values(register(face, SQUARE))
        knows_colour |= not grey
    return samples, {"knows_colour": np.array(knows_colour)}


def singles(**arrays: Floats) -> Arrays:
    return {name: array.astype(np.float32) for name, array in arrays.items()}


def doubles(arrays: Arrays, *names: str) -> list[Floats]:
    return [arrays[name].astype(np.float64) for name in names]
