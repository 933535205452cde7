"""How well bead models did on held-out photos. A bad weld is the positive class."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from sklearn import metrics

from weld_core.geometry import Array
from weld_inspection.verdicts import PhotoVerdict


def roc(bad: Array, chances: Array) -> tuple[Array, Array]:
    """At each threshold, the shares of good and of bad welds that are called bad."""
    return metrics.roc_curve(bad, chances, drop_intermediate=False)[:2]


def two_way_scores(bad: Array, chances: Array) -> dict[str, Any]:
    """The paper's criteria at a threshold of 0.5, and the area under the ROC curve."""
    called = chances > 0.5
    (tn, fp), (fn, tp) = metrics.confusion_matrix(bad, called).tolist()
    return {
        "auroc": float(metrics.roc_auc_score(bad, chances)),
        "accuracy": float(metrics.accuracy_score(bad, called)),
        "f_score": float(metrics.f1_score(bad, called)),
        "confusion": {"tp": tp, "fn": fn, "fp": fp, "tn": tn},
    }


def chances_of(verdicts: Sequence[PhotoVerdict]) -> Array:
    """Their probabilities of ``nok``."""
    return np.array([each.nok_probability for each in verdicts], float)


def three_way_scores(bad: Array, verdicts: Sequence[PhotoVerdict]) -> dict[str, Any]:
    """The share of the good welds, and of the bad ones, that got each verdict."""
    given = np.array([each.verdict for each in verdicts])
    return {
        name: {
            verdict: float(np.mean(given[which] == verdict)) for verdict in ("ok", "review", "nok")
        }
        for name, which in (("good_welds", ~bad), ("bad_welds", bad))
    }
