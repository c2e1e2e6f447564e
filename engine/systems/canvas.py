"""How the values of a generative model become pictures: RGB out of 255, unclipped and unrounded."""

from abc import ABC, abstractmethod
from typing import Self

import numpy as np

from engine.arrays import Booleans, Floats


class Canvas(ABC):
    """Draws a model's (..., d) values with the exposure and tint of one picture."""

    @abstractmethod
    def picture(self, values: Floats) -> Floats:
        """The picture of the face that the values describe."""

    @abstractmethod
    def difference(self, values: Floats) -> Floats:
        """The change in the `flat` picture that a change of values causes."""

    @abstractmethod
    def spread(self, variance: Floats) -> Floats:
        """(d,) variances as the standard deviation of each pixel's brightness in `flat`."""

    @abstractmethod
    def under(self, hidden: Booleans) -> Booleans:
        """(d,): the values that an observation's mask hides."""

    def mean_picture(self, mean: Floats) -> Floats:
        """The model's mean face, on the `standard` canvas."""
        return self.standard.picture(mean)

    def flat(self, values: Floats) -> Floats:
        """A picture in the model's own space, where parts add up."""
        return self.picture(values)

    def landmarks(self, values: Floats) -> Floats | None:
        """(68, 2) in shares of a picture's side, if the model has a shape."""
        return None

    def moves(self, values: Floats, change: Floats) -> Floats | None:
        """(2, 68, 2): the landmarks, and where a change takes them."""
        start = self.landmarks(values)
        return None if start is None else np.array([start, self.landmarks(values + change)])

    @property
    def lighting(self) -> Floats | float:
        """The difference between this canvas's `flat` picture and the `standard` canvas's."""
        return 0.0

    @property
    def standard(self) -> Self:
        """The canvas with neutral light, or this one if the model cannot separate light from skin tone."""
        return self
