"""The gains and offsets of the sensors under which evidence best obeys a regime's laws."""

from collections.abc import Iterator
from contextlib import suppress

import numpy as np

from rlox.adapt.auto.evidence import Evidence
from rlox.adapt.auto.laws import Laws

_MOST_ITERATIONS = 25
_TOLERANCE = 1e-3
# An entry keeps a gain or an offset of its own if that is one of these many standard errors from none.
_CLEAR = 0.5, 1.5
# An entry whose variance has fallen below this share is at rest, and shows no gain of its own.
_AT_REST = 1e-3


class SensorFit:
    """Minimises the cost of the laws and of the marginals, over x = [gains, offsets].

    Every error is linear in x. So with the costs' slopes held, a round is one Newton step on a convex function.
    """

    def __init__(self, laws: Laws, seen: Evidence, with_reward: bool) -> None:
        layout, size = laws.layout, laws.layout.obs_size
        self._size, self._varies = size, laws.varies
        self._moves = laws.varies & (seen.entries.spread > _AT_REST * laws.known.entries.spread)
        self._marginals = laws.marginals(seen)
        self._errors, self._covariance = laws.errors if with_reward else laws.errors[:-1], seen.steps.spread
        # Which entry of the observation each place of the joint vector holds, and the places that hold none.
        self._holds = np.zeros((layout.size, size))
        self._holds[layout.obs] = self._holds[layout.next_obs] = np.eye(size)[layout.entries]
        self._others = 1 - self._holds.sum(axis=1)
        # The errors' means are `_bias_slopes @ x + _bias`.
        self._bias_slopes = self._errors @ np.hstack([self._holds * seen.steps.mean[:, None], self._holds])
        self._bias = self._errors @ (self._others * seen.steps.mean - laws.mean)
        # The weight of -log(gain), without which a gain of 0 would explain everything.
        self._log_weights = np.sum([each.log_weights for each in self._marginals], axis=0)
        self._log_weights[layout.entries] += laws.is_tested[:-1]
        self._log_weights *= self._moves

    def candidates(self) -> Iterator[tuple[np.ndarray, np.ndarray, int]]:
        """Gains and offsets for each kind of change, with the number of values that were fitted."""
        gains, offsets = np.hsplit(np.eye(2 * self._size), 2)
        common, offsets = gains.sum(axis=1, keepdims=True), offsets[:, self._varies]
        with_gains = (
            (common, gains[:, self._moves], np.hstack([common, offsets])) if self._moves.any() else ()
        )
        for directions in (offsets, *with_gains):
            # Where an entry's mean dwarfs its spread, a gain and an offset cannot be told apart.
            with suppress(np.linalg.LinAlgError):
                x, sizes = self._fit(directions)
                yield x[: self._size], x[self._size :], len(sizes)
                for clear in (sizes > least for least in _CLEAR):
                    if clear.any() and not clear.all():
                        x, _ = self._fit(directions[:, clear])
                        yield x[: self._size], x[self._size :], int(clear.sum())

    def _fit(self, directions: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The best x along `directions`, and how far it went along each, in standard errors."""
        size = self._size
        x, amounts = np.repeat([1.0, 0.0], size), np.zeros(directions.shape[1])
        for _ in range(_MOST_ITERATIONS):
            gradient, hessian = self._derivatives(x)
            covariance = np.linalg.inv(directions.T @ hessian @ directions)
            step = -covariance @ (gradient @ directions)
            # No gain may lose more than half in one round, so all stay positive.
            step /= max(1, 2 * np.max(-(directions @ step)[:size] / x[:size]))
            x, amounts = x + directions @ step, amounts + step
            if (step**2 <= _TOLERANCE**2 * covariance.diagonal()).all():
                break
        return x, np.abs(amounts) / np.sqrt(covariance.diagonal())

    def _derivatives(self, x: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        size, gain, offset = self._size, x[: self._size], x[self._size :]
        scales = self._holds @ gain + self._others
        scaled, bias = self._errors * scales, self._bias_slopes @ x + self._bias
        slopes = 1 / np.maximum(((scaled @ self._covariance) * scaled).sum(axis=1) + bias**2, 1)
        by_scales = ((self._errors.T * slopes) @ self._errors) * self._covariance
        gradient = (slopes * bias) @ self._bias_slopes
        hessian = (self._bias_slopes.T * slopes) @ self._bias_slopes
        gradient[:size] += scales @ by_scales @ self._holds - self._log_weights / gain
        hessian[:size, :size] += self._holds.T @ by_scales @ self._holds
        own, other = np.arange(size), np.arange(size, 2 * size)
        hessian[own, own] += self._log_weights / gain**2
        for marginal in self._marginals:
            _, mean, variance = marginal.seen
            slope = marginal.weight * marginal.precision
            slope /= np.maximum(marginal.squares(gain, offset) / marginal.knee, 1)
            error = gain * mean + offset - marginal.known.mean
            gradient += np.concatenate([slope * (gain * variance + error * mean), slope * error])
            hessian[own, own] += slope * (variance + mean**2)
            hessian[other, other] += slope
            hessian[own, other] += slope * mean
            hessian[other, own] += slope * mean
        return gradient, hessian
