"""How hidden states may follow one another over a grid of observations.

A topology never sees the observations. It takes their (rows, columns, states) log emissions, and sums or
maximises over every allowed assignment of states.
"""

from dataclasses import dataclass
from typing import NamedTuple, Protocol, Self

import numpy as np

from engine.arrays import Floats, Integers
from engine.errors import InputError
from engine.kernels import kernel

_LEAST_TRANSITION = 0.01
_NEGLIGIBLE_GAP = 37.0  # exp(-37) is lost in rounding


class Occupancy(NamedTuple):
    log_likelihood: float
    posteriors: Floats
    """(rows, columns, states): the probability that each observation came from each state."""


class Topology(Protocol):
    @property
    def state_count(self) -> int: ...

    @property
    def transitions(self) -> dict[str, Floats]:
        """The learned transition arrays, keyed by the names of the constructor's arguments."""

    def log_likelihood(self, emissions: Floats) -> float: ...

    def occupancy(self, emissions: Floats) -> Occupancy: ...

    def best_path(self, emissions: Floats) -> Integers:
        """(rows, columns): the likeliest states."""

    def even_path(self, rows: int, columns: int) -> Integers:
        """(rows, columns): the grid shared evenly among the states. Refuses a grid that is too small."""

    def reestimated(self, visits: Floats, grids: int, columns: int) -> Self:
        """EM's M-step, from each state's expected number of observations in a number of grids."""


@dataclass(frozen=True, eq=False)
class Unordered:
    """One state emits every observation: a Gaussian mixture model."""

    @property
    def state_count(self) -> int:
        return 1

    @property
    def transitions(self) -> dict[str, Floats]:
        return {}

    def log_likelihood(self, emissions: Floats) -> float:
        return float(emissions.sum())

    def occupancy(self, emissions: Floats) -> Occupancy:
        return Occupancy(self.log_likelihood(emissions), np.ones_like(emissions))

    def best_path(self, emissions: Floats) -> Integers:
        return self.even_path(*emissions.shape[:2])

    def even_path(self, rows: int, columns: int) -> Integers:
        return np.zeros((rows, columns), int)

    def reestimated(self, visits: Floats, grids: int, columns: int) -> Self:
        return self


@dataclass(frozen=True, eq=False)
class TopToBottom:
    """A hidden Markov model over one column: from the first state to the last, skipping none."""

    stay: Floats
    """(states,): the probability of repeating a state. The last is 1."""

    @classmethod
    def even(cls, states: int) -> Self:
        return cls(_stay(np.full(states, 2.0), 1.0))

    @property
    def state_count(self) -> int:
        return len(self.stay)

    @property
    def transitions(self) -> dict[str, Floats]:
        return {"stay": self.stay}

    def log_likelihood(self, emissions: Floats) -> float:
        return float(_forward(emissions[None], self.stay[None])[0, -1, 0, -1])

    def occupancy(self, emissions: Floats) -> Occupancy:
        totals, posteriors = _posteriors(emissions[None], self.stay[None])
        return Occupancy(float(totals[0, 0]), posteriors[0])

    def best_path(self, emissions: Floats) -> Integers:
        best = _forward(emissions[None], self.stay[None], maximise=True)
        return _trace_back(best[:, :, 0], self.stay[None]).T

    def even_path(self, rows: int, columns: int) -> Integers:
        return _even_steps(rows, self.state_count, "rows")[:, None]

    def reestimated(self, visits: Floats, grids: int, columns: int) -> Self:
        return type(self)(_stay(visits, grids))


@dataclass(frozen=True, eq=False)
class Embedded:
    """A pseudo-2D HMM: main states run down the rows, and each emits a row by its own left-to-right HMM.

    Embedded state j of main state i has the index i * embedded + j.
    """

    main_stay: Floats
    """(main,): the probability of repeating each main state."""
    embedded_stay: Floats
    """(main, embedded): the probability of repeating each embedded state."""

    @classmethod
    def even(cls, main: int, embedded: int) -> Self:
        return cls(TopToBottom.even(main).stay, _stay(np.full((main, embedded), 2.0), 1.0))

    @property
    def state_count(self) -> int:
        return self.embedded_stay.size

    @property
    def transitions(self) -> dict[str, Floats]:
        return {"main_stay": self.main_stay, "embedded_stay": self.embedded_stay}

    @property
    def _main(self) -> TopToBottom:
        return TopToBottom(self.main_stay)

    def _by_main_state(self, emissions: Floats) -> Floats:
        return emissions.reshape(*emissions.shape[:2], *self.embedded_stay.shape)

    def log_likelihood(self, emissions: Floats) -> float:
        along_rows = _forward(self._by_main_state(emissions), self.embedded_stay)
        return self._main.log_likelihood(along_rows[:, -1:, :, -1])

    def occupancy(self, emissions: Floats) -> Occupancy:
        row_totals, within_rows = _posteriors(self._by_main_state(emissions), self.embedded_stay)
        total, main = self._main.occupancy(row_totals[:, None])
        return Occupancy(total, (within_rows * main[..., None]).reshape(emissions.shape))

    def best_path(self, emissions: Floats) -> Integers:
        along_rows = _forward(self._by_main_state(emissions), self.embedded_stay, maximise=True)
        main = self._main.best_path(along_rows[:, -1:, :, -1])[:, 0]
        embedded = _trace_back(along_rows[np.arange(len(main)), :, main], self.embedded_stay[main])
        return main[:, None] * self.embedded_stay.shape[1] + embedded

    def even_path(self, rows: int, columns: int) -> Integers:
        embedded = self.embedded_stay.shape[1]
        return self._main.even_path(rows, 1) * embedded + _even_steps(columns, embedded, "columns")

    def reestimated(self, visits: Floats, grids: int, columns: int) -> Self:
        visits = visits.reshape(self.embedded_stay.shape)
        rows = visits.sum(axis=1) / columns
        return type(self)(_stay(rows, grids), _stay(visits, rows[:, None]))


def _stay(visits: Floats, passes: Floats | float) -> Floats:
    """The probability of repeating each state. Each pass leaves every state but the last exactly once."""
    stay = np.clip(1 - passes / visits, _LEAST_TRANSITION, 1 - _LEAST_TRANSITION)
    stay[..., -1] = 1
    return stay


def _even_steps(steps: int, states: int, unit: str) -> Integers:
    if steps < states:
        raise InputError(
            f"{steps} {unit} of blocks cannot pass through {states} states. "
            "Use fewer states, or let the blocks overlap more."
        )
    return (2 * np.arange(steps) + 1) * states // (2 * steps)


def _log_transitions(stay: Floats) -> tuple[Floats, Floats]:
    """Log probabilities of repeating each state, and of moving on from each but the last."""
    stay = stay.astype(np.float64)
    return np.log(stay), np.log1p(-stay[..., :-1])


def _forward(emissions: Floats, stay: Floats, *, maximise: bool = False) -> Floats:
    """The forward lattice of (sequences, steps, chains, states) emissions, with (chains, states) `stay`."""
    return _lattice(emissions, *_log_transitions(stay), maximise)


def _lattice(emissions: Floats, log_stay: Floats, log_move: Floats, maximise: bool) -> Floats:
    lattice = np.array(emissions, np.float64, order="C")
    _accumulate(lattice, np.ascontiguousarray(log_stay), np.ascontiguousarray(log_move), maximise)
    return lattice


@kernel
def _accumulate(lattice: Floats, log_stay: Floats, log_move: Floats, maximise: bool) -> None:
    # a[t, s] = emission[t, s] + log(exp(a[t-1, s] + stay[s]) + exp(a[t-1, s-1] + move[s-1])), in place
    sequences, steps, chains, states = lattice.shape
    for n in range(sequences):
        for chain in range(chains):
            for s in range(1, states):
                lattice[n, 0, chain, s] = -np.inf
        for t in range(1, steps):
            for chain in range(chains):
                for s in range(states):
                    if lattice[n, t, chain, s] == -np.inf:
                        continue
                    stayed = lattice[n, t - 1, chain, s] + log_stay[chain, s]
                    moved = lattice[n, t - 1, chain, s - 1] + log_move[chain, s - 1] if s else -np.inf
                    high, low = max(stayed, moved), min(stayed, moved)
                    if not maximise and low > high - _NEGLIGIBLE_GAP:
                        high += np.log(1 + np.exp(low - high))
                    lattice[n, t, chain, s] += high


def _posteriors(emissions: Floats, stay: Floats) -> tuple[Floats, Floats]:
    """Each sequence's log-likelihood under each chain, and its state posteriors, 0 if it is impossible."""
    log_stay, log_move = _log_transitions(stay)
    forward = _lattice(emissions, log_stay, log_move, False)
    # The backward pass is the forward pass of the reversed chain, so both include the step's own emission.
    backward = _lattice(emissions[:, ::-1, :, ::-1], log_stay[:, ::-1], log_move[:, ::-1], False)
    totals = forward[:, -1, :, -1]
    with np.errstate(invalid="ignore"):
        logs = forward + backward[:, ::-1, :, ::-1] - emissions - totals[:, None, :, None]
    return totals, np.exp(logs, out=np.zeros_like(logs), where=logs > -_NEGLIGIBLE_GAP)


def _trace_back(best: Floats, stay: Floats) -> Integers:
    """(sequences, steps): the best paths through (sequences, steps, states) lattices, each with a `stay`."""
    log_stay, log_move = _log_transitions(stay)
    moved = np.zeros(best.shape, bool)
    moved[:, 1:, 1:] = best[:, :-1, :-1] + log_move[:, None] > best[:, :-1, 1:] + log_stay[:, None, 1:]
    paths = np.full(best.shape[:2], best.shape[2] - 1)
    sequences = np.arange(len(best))
    for step in range(best.shape[1] - 1, 0, -1):
        paths[:, step - 1] = paths[:, step] - moved[sequences, step, paths[:, step]]
    return paths
