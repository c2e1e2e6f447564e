"""The base class that gives the latent identity models scikit-learn's interface around the EM loop."""

import warnings
from abc import ABC, abstractmethod
from dataclasses import dataclass, fields
from functools import partial
from numbers import Integral, Real
from pathlib import Path
from typing import Any, ClassVar, Generic, Self, TypeVar

import numpy as np
from numpy.typing import ArrayLike

from engine.arrays import Floats, Integers
from engine.errors import InputError, ModelError
from engine.files.model_file import Arrays, ModelFile, read_model
from engine.models.em import run_em
from engine.models.liv import trials as batch_scoring
from engine.models.liv.labelled import Labelled, check_samples, gather, rows_by_person
from engine.models.liv.latent import LatentModel, Parts
from engine.norms import unit_length
from engine.progress import Progress, silent

Model = TypeVar("Model", bound=LatentModel[Any])
_MOST_ITERATIONS = 1000


class NotFittedError(ModelError, AttributeError):
    """An estimator was used before `fit`."""


class ConvergenceWarning(UserWarning):
    """EM ran out of iterations while it was still gaining."""


# The engine's systems stop EM early on purpose, and report the likelihood as progress instead.
warnings.filterwarnings(
    "ignore", category=ConvergenceWarning, module=r"engine\.(systems|models\.liv\.diagonal)"
)


@dataclass(eq=False, kw_only=True)
class Estimator(ABC, Generic[Model]):
    """A latent identity model that is learned from labelled vectors by EM.

    Parameters
    ----------
    max_iter : int, default 1000
        The most EM iterations.
    tol : float, default 1e-6
        EM stops when the log-likelihood gains less than this for each value in X.
    min_noise : float, default 0
        A floor under the noise variances, in the units of X squared.
    random_state : int or None, default 0
        The seed of EM's starting point and of `sample`.
    normalise_length : bool, default False
        Whether to centre every sample on the training mean and scale it to unit length, as is usual for
        embeddings.

    Attributes
    ----------
    mean_ : ndarray of shape (d,)
        The mean sample.
    log_likelihoods_ : ndarray of shape (n_iter_ + 1,)
        The log-likelihood at the start and after each iteration.
    n_features_in_, n_iter_ : int
        The number of features d, and the number of iterations run.
    converged_ : bool
        Whether EM met `tol`.
    """

    max_iter: int = _MOST_ITERATIONS
    tol: float = 1e-6
    min_noise: float = 0.0
    random_state: int | None = 0
    normalise_length: bool = False

    _whole_numbers: ClassVar[dict[str, int]] = {}
    """The subclass's integer parameters, each with its least allowed value."""
    _features: ClassVar[int | None] = None

    @abstractmethod
    def _start(self, data: Labelled, random: np.random.Generator) -> Model:
        """The parameters that EM starts from."""

    @abstractmethod
    def _expect(self, model: Model, data: Labelled) -> tuple[Floats, Any]:
        """Each person's log evidence, and the posterior over their latent variables."""

    @abstractmethod
    def _maximise(self, model: Model, posterior: Any, data: Labelled) -> Model:
        """Parameters under which the expected log-likelihood is no lower."""

    @abstractmethod
    def _arrays(self) -> Arrays:
        """The learned parameters, for a file."""

    @abstractmethod
    def _restored(self, arrays: Arrays) -> Model:
        """The model from the arrays that `_arrays` returned."""

    def fit(self, X: ArrayLike, y: ArrayLike, *, progress: Progress = silent) -> Self:
        """Learn the parameters by EM, and return the estimator. A failure leaves it unchanged.

        Parameters
        ----------
        X : array_like of shape (n, d)
            The samples.
        y : array_like of shape (n,)
            The person in each sample, as labels of any kind.
        progress : callable, optional
            Called after each E-step. It can stop the fit by raising an exception.

        Raises
        ------
        InputError
            If a parameter or a value is invalid, there is only one person, or nobody has two samples.
        """
        self._check_parameters()
        samples = check_samples(X, self._features, type(self).__name__)
        if self.normalise_length and samples.shape[1] < 2:
            raise InputError("One feature has no direction, so its length cannot be normalised.")
        centre = samples.mean(axis=0, dtype=np.float64) if self.normalise_length else None
        data = gather(_normalised(samples, centre), y, self.min_noise)

        def expect(model: Model) -> tuple[float, Any]:
            evidence, posterior = self._expect(model, data)
            return float(evidence.sum()), posterior

        result = run_em(
            self._start(data, np.random.default_rng(self.random_state)),
            expect,
            partial(self._maximise, data=data),
            self.max_iter,
            "Learning by EM",
            progress,
            tolerance=self.tol * data.samples.size,
            measure_last=True,
        )
        if self.tol and self.max_iter and not result.converged:
            message = (
                f"{type(self).__name__} has not converged in {self.max_iter} iterations. Raise max_iter."
            )
            warnings.warn(message, ConvergenceWarning, stacklevel=2)
        return self._set_fitted(
            result.model.shifted(data.centre), centre, result.log_likelihoods, result.converged
        )

    def save(self, path: Path | str) -> None:
        """Write the settings and learned arrays to a model file at `path`. The file holds no pickle."""
        arrays = {**self._arrays(), "log_likelihoods": self.log_likelihoods_}
        arrays |= {} if self._centre is None else {"centre": self._centre}
        parameters = {name: np.asarray(value).tolist() for name, value in self.get_params().items()}
        ModelFile(type(self).__name__, arrays, parameters, extras={"converged": bool(self.converged_)}).save(
            Path(path)
        )

    @classmethod
    def load(cls, path: Path | str) -> Self:
        """Read a fitted estimator that `save` of the same class wrote to `path`, or raise `ModelError`."""
        stored = read_model(Path(path), cls.__name__)
        try:
            loaded = cls(**stored.settings)
            model, centre = loaded._restored(stored.arrays), stored.arrays.get("centre")
            loaded._set_fitted(model, centre, stored.arrays["log_likelihoods"], stored.extras["converged"])
            loaded.log_evidence(loaded.mean_[None])  # arrays that do not fit each other fail here
        except (LookupError, TypeError, ValueError) as error:
            raise ModelError(
                f"{path} is incomplete or comes from a newer version ({error!r}). "
                "Upgrade LIV Studio or fit it again."
            ) from error
        return loaded

    def _set_fitted(
        self, model: Model, centre: Floats | None, log_likelihoods: ArrayLike, converged: bool
    ) -> Self:
        self._fitted, self._centre, self.n_features_in_ = model, centre, len(model.mean)
        self.log_likelihoods_, self.converged_ = np.array(log_likelihoods), converged
        self.n_iter_ = len(self.log_likelihoods_) - 1
        return self

    @property
    def model_(self) -> Model:
        """The learned parameters as the engine's systems use them. It is not part of the public API."""
        if not hasattr(self, "_fitted"):
            raise NotFittedError(f"This {type(self).__name__} has learned nothing yet. Call fit(X, y) first.")
        return self._fitted

    @property
    def mean_(self) -> Floats:
        return self.model_.mean

    def log_evidence(self, X: ArrayLike) -> float:
        """Compute the log-likelihood that all rows show one person, with the identity integrated out.

        Parameters
        ----------
        X : array_like of shape (n, d) or (d,)
            Samples of one person.
        """
        return float(self.model_.statistics(self._checked(X)).log_evidence)

    def log_ratio(self, gallery: ArrayLike, probe: ArrayLike) -> float:
        """Compute the uncalibrated natural log-likelihood ratio of "same person" to "different people".

        Parameters
        ----------
        gallery, probe : array_like of shape (n, d) or (d,)
            Each holds samples of one person. Their numbers of rows may differ.
        """
        return self.model_.log_ratio(self._checked(gallery), self._checked(probe))

    def log_ratios(self, gallery: ArrayLike, probes: ArrayLike, trials: ArrayLike | None = None) -> Floats:
        """Compute `log_ratio` for many pairs at once.

        Parameters
        ----------
        gallery, probes : array_like of shape (entries, d), or list of arrays of shape (n, d)
            Each entry is one row or, in a list of 2-D arrays, one person's rows.
        trials : array_like of int, shape (t, 2), optional
            The pairs to score, each as an index into `gallery` and one into `probes`.

        Returns
        -------
        ndarray of shape (gallery entries, probe entries), or (t,) with `trials`
        """
        sides, listed = (self._sets(gallery), self._sets(probes)), None
        if trials is not None:
            listed, counts = np.asarray(trials), [len(sizes) for _, sizes in sides]
            well_formed = listed.ndim == 2 and listed.shape[1] == 2 and listed.dtype.kind in "iu"
            if not well_formed or (listed < 0).any() or (listed >= counts).any():
                raise InputError(
                    "Give trials as rows of two whole numbers: a place in the gallery from 0 to "
                    f"{counts[0] - 1}, and one among the probes from 0 to {counts[1] - 1}."
                )
        return batch_scoring.log_ratios(self.model_, *sides, listed)

    def score(self, X: ArrayLike, y: ArrayLike) -> float:
        """Compute the log-likelihood of labelled samples, divided by their number.

        Parameters
        ----------
        X : array_like of shape (n, d)
            The samples.
        y : array_like of shape (n,)
            The person in each sample, as labels of any kind.
        """
        samples = self._checked(X)
        people = rows_by_person(y, len(samples))
        return float(
            sum(self.model_.statistics(samples[rows]).log_evidence for rows in people) / len(samples)
        )

    def transform(self, X: ArrayLike) -> Floats:
        """Infer the identity variable of each row separately.

        Parameters
        ----------
        X : array_like of shape (n, d)
            The samples.

        Returns
        -------
        ndarray of shape (n, k)
            The posterior mean of h. A discrete identity gives its probabilities. A mixture of linear models
            gives the components' probabilities, then each component's mean times its probability.
        """
        model = self.model_
        return np.array([model.identity(model.pool(row[None])) for row in model.encode(self._checked(X))])

    def fit_transform(self, X: ArrayLike, y: ArrayLike) -> Floats:
        """Fit to (n, d) samples `X` with (n,) labels `y`, and return the (n, k) `transform` of `X`."""
        return self.fit(X, y).transform(X)

    def decompose(self, X: ArrayLike) -> Parts:
        """Split samples of one person into mean, identity signal, structured noise and residual.

        Parameters
        ----------
        X : array_like of shape (n, d) or (d,)
            Samples of one person.

        Returns
        -------
        Parts
            `mean` and `signal` of shape (d,), and `structured` and `residual` of shape (n, d). They add up to
            X, or with `normalise_length` to the normalised X.
        """
        samples = self._checked(X)
        return self.model_.split(samples, self.model_.statistics(samples))

    def sample(self, n_people: int = 1, n_each: int = 1) -> tuple[Floats, Integers]:
        """Draw samples of new people from the model, seeded by `random_state`.

        Parameters
        ----------
        n_people, n_each : int, default 1
            The number of people, and the number of samples of each.

        Returns
        -------
        X : ndarray of shape (n_people * n_each, d)
        y : ndarray of shape (n_people * n_each,)
        """
        _check_number("n_people", n_people, 1, Integral)
        _check_number("n_each", n_each, 1, Integral)
        random = np.random.default_rng(self.random_state)
        people = [self.model_.draw_person(n_each, random) for _ in range(n_people)]
        samples = [one.mean + one.signal + one.structured + one.residual for one in people]
        return np.concatenate(samples), np.repeat(np.arange(n_people), n_each)

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        return {field.name: getattr(self, field.name) for field in fields(self)}

    def set_params(self, **params: Any) -> Self:
        known = self.get_params()
        if unknown := sorted(params.keys() - known.keys()):
            raise InputError(f"{type(self).__name__} has no parameter {unknown[0]}. Use {', '.join(known)}.")
        for name, value in params.items():
            setattr(self, name, value)
        return self

    def __sklearn_tags__(self) -> Any:
        """Only scikit-learn calls this, so it is installed whenever this runs."""
        from sklearn.utils import InputTags, Tags, TargetTags, TransformerTags

        shapes = InputTags(one_d_array=self._features == 1, two_d_array=self._features is None)
        return Tags(None, TargetTags(required=True), TransformerTags(), input_tags=shapes)

    def _checked(self, X: ArrayLike) -> Floats:
        return _normalised(check_samples(X, len(self.model_.mean), type(self).__name__), self._centre)

    def _sets(self, side: Any) -> batch_scoring.Sets:
        if np.iterable(side) and getattr(side, "ndim", 3) == 3 and any(np.ndim(entry) == 2 for entry in side):
            sets = [self._checked(entry) for entry in side]
            return np.concatenate(sets), np.array([len(rows) for rows in sets])
        samples = self._checked(side)
        return samples, np.ones(len(samples), int)

    def _check_parameters(self) -> None:
        for name, least in {"max_iter": 0, **self._whole_numbers}.items():
            if getattr(self, name) is not None or name not in ("n_identity", "n_noise"):
                _check_number(name, getattr(self, name), least, Integral)
        for name in ("tol", "min_noise"):
            _check_number(name, getattr(self, name), 0, Real)
        if self.random_state is not None:
            _check_number("random_state", self.random_state, 0, Integral)


def _normalised(samples: Floats, centre: Floats | None) -> Floats:
    """Centre and scale to unit length, unless `centre` is None. A sample at the centre becomes 0."""
    return samples if centre is None else unit_length(samples - centre.astype(samples.dtype))


def _check_number(name: str, value: Any, least: int, kind: type[Any]) -> None:
    if not (isinstance(value, kind) and least <= value < np.inf):
        noun = "a whole number" if kind is Integral else "a number"
        raise InputError(f"{name} is {value!r}. Make it {noun} of at least {least}.")
