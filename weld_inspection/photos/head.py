"""From a photo's features to one of three verdicts."""

from dataclasses import dataclass

import numpy as np
from scipy.special import expit

from weld_core.geometry import Array, unit
from weld_inspection.photos.features import Features
from weld_inspection.verdicts import PhotoVerdict, Verdict


@dataclass(frozen=True)
class Scorer:
    """Three things to know of a photo, each of which is worse the higher it is.

    Attributes:
        quality: Of a logistic regression on texture, the weights and then the bias.
        presence: Likewise, of one on the subject that tells bare plate from a bead.
        known: The subjects of the training photos.
    """

    quality: Array
    presence: Array
    known: Array

    def __call__(self, features: Features) -> Array:
        """(3, photos): log odds of a bad bead, of none, and cosine distance to the known photos."""
        bad = features.texture @ self.quality[:-1] + self.quality[-1]
        bare = features.subject @ self.presence[:-1] + self.presence[-1]
        return np.array([bad, bare, 1 - (unit(features.subject) @ unit(self.known).T).max(axis=1)])


@dataclass(frozen=True)
class Limits:
    """On a `Scorer`'s scores, as found on held-out photos."""

    ok_below: float
    nok_above: float
    max_bare: float
    max_strange: float

    def _decide(self, bad: float, bare: float, strange: float) -> tuple[Verdict, str]:
        if not bare <= self.max_bare:
            return "review", "it may show no bead"
        if not strange <= self.max_strange:
            return "review", "it is unlike the photos that the model learnt from"
        if bad < self.ok_below:
            return "ok", ""
        if bad > self.nok_above:
            return "nok", "it looks like the bad welds"
        return "review", "the model is unsure"

    def judge(self, scores: Array) -> list[PhotoVerdict]:
        """A verdict for each photo's scores."""
        decided = map(self._decide, *scores)
        return [
            PhotoVerdict(verdict=verdict, nok_probability=chance, reason=reason)
            for (verdict, reason), chance in zip(decided, expit(scores[0]).tolist(), strict=True)
        ]
