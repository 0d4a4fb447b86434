"""Anderson acceleration of EM: the same fixed point in far fewer rounds."""

from contextlib import suppress
from dataclasses import replace
from typing import Any

import numpy as np

from minrisk.methods.covariances import CovariancePlan
from minrisk.numerics import Array
from minrisk.numerics.moments import Moments

_PLAIN_ROUNDS = 15  # Most fits end within them, and the others find their basin.
_MEMORY = 10
_MOST_NUMBERS = 2**24


class Accelerator:
    """Mixes the last rounds' results in the proportions in which their steps cancel best."""

    def __init__(self, start: Moments, live: Array) -> None:
        self.block: Any = (slice(None), *np.ix_(live, live))
        # Steps are measured in standard deviations, so that no column's unit matters.
        sd = np.sqrt(np.where(live, start.squares.sum(axis=0) / start.count.sum(), 1))
        self.units = self._flat(
            np.broadcast_to(sd, start.mean.shape), start.count[:, None, None] * np.outer(sd, sd)
        )
        memory = max(2, min(_MEMORY, _MOST_NUMBERS // len(self.units)))
        # The changes from round to round, in rings: of the results, of the steps, and the latter's
        # products with each other.
        self.moves, self.turns = np.zeros((2, memory, len(self.units)))
        self.products, self.rounds = np.zeros((memory, memory)), 0
        self.last: tuple[Array, Array] | None = None

    @staticmethod
    def _flat(mean: Array, scatter: Array) -> Array:
        return np.concatenate([mean.ravel(), scatter.ravel()])

    def _jump(self, result: Array, step: Array) -> Array:
        if self.last is not None:
            slot, self.rounds = self.rounds % len(self.moves), self.rounds + 1
            self.moves[slot], self.turns[slot] = result - self.last[0], step - self.last[1]
            self.products[slot] = self.products[:, slot] = self.turns @ self.turns[slot]
        self.last = result, step
        return -np.linalg.lstsq(self.products, self.turns @ step, rcond=1e-13)[0] @ self.moves

    def ahead(self, guess: Moments, result: Moments, plan: CovariancePlan) -> Moments:
        """Where the next round should start, given that this one led from `guess` to `result`."""
        latest = self._flat(result.mean, result.scatter)
        step = (latest - self._flat(guess.mean, guess.scatter)) / self.units
        jump = self._jump(latest, step)
        # A jump against EM's own direction heads for a saddle, which EM would leave.
        if self.rounds < _PLAIN_ROUNDS or (jump / self.units) @ step <= 0:
            return result
        spreads = plan.matrices(result)[self.block]
        for share in (1, 0.3, 0.1):
            mean, scatter = np.split(latest + share * jump, [result.mean.size])
            moved = replace(
                result,
                mean=mean.reshape(result.mean.shape),
                scatter=scatter.reshape(result.scatter.shape),
            )
            # No jump may halve a variance, in any direction: only EM itself may collapse one.
            with suppress(np.linalg.LinAlgError):
                np.linalg.cholesky(plan.matrices(moved)[self.block] - spreads / 2)
                return moved
        return result
