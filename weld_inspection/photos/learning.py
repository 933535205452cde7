"""Fit a bead model's scorer, and set its limits on photos that the scorer has not seen."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass

import numpy as np
from scipy import stats
from sklearn.linear_model import LogisticRegression

from weld_core.geometry import Array
from weld_core.image_files import read_photo
from weld_inspection.photos.blanks import blanks
from weld_inspection.photos.examples import Examples
from weld_inspection.photos.features import Extractor, Features
from weld_inspection.photos.folds import grouped_folds
from weld_inspection.photos.head import Limits, Scorer
from weld_inspection.verdicts import PhotoVerdict

BAD_PASSED, GOOD_FAILED, BEADS_DOUBTED = 0.03, 0.1, 0.03
"""The shares of held-out photos that each limit lets through, or turns away."""

_UNSURE = np.log(0.7 / 0.3)  # chances between these are for review, however clear the photos were
_ALIKE = 0.1  # photos of one set-up lie this close, even if those for training are near twins
_BLANKS = 48, 120
_PENALTY = 1 / 3000  # for features of unit length and weights that sum to one

Progress = Callable[[Iterable[Array], int, str], Iterator[Array]]


@dataclass(frozen=True)
class Lesson:
    """Labelled features, and those of the pictures with no bead that were made from some.

    Attributes:
        beads: Of each photo.
        bad: Its label.
        groups: Its group's number.
        blanks: Of each picture with no bead.
        blank_groups: The group of the photo that it was made from.
    """

    beads: Features
    bad: Array
    groups: Array
    blanks: Features
    blank_groups: Array

    @classmethod
    def of(cls, examples: Examples, extractor: Extractor, progress: Progress) -> "Lesson":
        """Run the network on every photo, which takes nearly all of the time of training."""
        count = len(examples.paths)
        sources = np.resize(np.random.default_rng(0).permutation(count), np.clip(count, *_BLANKS))
        beads = extractor(progress(examples.photos(), count, "Photos"))
        bare = blanks(read_photo(examples.paths[index]) for index in sources)
        no_beads = extractor(progress(bare, len(sources), "Bare plates"))
        return cls(beads, examples.bad, examples.groups, no_beads, examples.groups[sources])

    def __getitem__(self, rows: Array) -> "Lesson":
        own = np.isin(self.blank_groups, groups := self.groups[rows])
        return Lesson(
            self.beads[rows], self.bad[rows], groups, self.blanks[own], self.blank_groups[own]
        )


def _logistic(features: Array, labels: Array, weights: Array) -> Array:
    """Coefficients and then the bias, with both classes weighing the same."""
    mean, scale = features.mean(axis=0), (features.std(axis=0) + 1e-6) * features.shape[1] ** 0.5
    weights = weights / (2 * np.bincount(labels, weights)[labels.astype(int)])
    fit = LogisticRegression(alpha=_PENALTY, max_iter=1000, tol=1e-5)
    coefficients = fit.fit((features - mean) / scale, labels, weights).coef_[0] / scale
    return np.append(coefficients, fit.intercept_[0] - coefficients @ mean)


def _scorer(lesson: Lesson) -> Scorer:
    """Each group counts once, so that a hundred frames of one weld teach no more than one."""
    beads, groups = lesson.beads, lesson.groups
    subjects = np.vstack([beads.subject, lesson.blanks.subject])
    bare = np.arange(len(subjects)) >= len(groups)
    return Scorer(
        _logistic(beads.texture, lesson.bad, 1 / np.bincount(groups)[groups]),
        _logistic(subjects, bare, np.ones(len(bare))),
        beads.subject,
    )


def _rarely_under(scores: Array, share: float) -> float:
    """What the next such score is under with this chance.

    That is a quantile of enough scores. With fewer, a normal prediction interval reaches further.
    """
    if share * ((count := len(scores)) + 1) >= 1:
        return float(np.quantile(scores, share, method="weibull"))
    reach = stats.t.ppf(share, count - 1) * scores.std(ddof=1) * (1 + 1 / count) ** 0.5
    return float(min(scores.min(), scores.mean() + reach))


def learn(lesson: Lesson, seed: int = 0) -> tuple[Scorer, Limits]:
    """A scorer from all of the photos, with limits from scorers that each left some groups out."""
    held_out = np.empty((3, len(lesson.bad)))
    for train, test in grouped_folds(lesson.bad, lesson.groups, seed):
        held_out[:, test] = _scorer(lesson[train])(lesson.beads[test])
    bad, bare, strange = held_out
    return _scorer(lesson), Limits(
        ok_below=min(_rarely_under(bad[lesson.bad], BAD_PASSED), -_UNSURE),
        nok_above=max(-_rarely_under(-bad[~lesson.bad], GOOD_FAILED), _UNSURE),
        max_bare=min(-_rarely_under(-bare, BEADS_DOUBTED), 0),
        max_strange=max(-_rarely_under(-strange, BEADS_DOUBTED), _ALIKE),
    )


def cross_validate(lesson: Lesson, seed: int = 0) -> list[PhotoVerdict]:
    """Each photo's verdict from a model, limits and all, that never saw its group."""
    verdicts: dict[int, PhotoVerdict] = {}
    for train, test in grouped_folds(lesson.bad, lesson.groups, seed):
        scorer, limits = learn(lesson[train], seed)
        verdicts |= zip(test.tolist(), limits.judge(scorer(lesson.beads[test])), strict=True)
    return [verdicts[index] for index in range(len(verdicts))]
