"""Cross-validation that never splits a group."""

import numpy as np
from sklearn.model_selection import StratifiedGroupKFold

from weld_core.errors import BadInput
from weld_core.geometry import Array

FOLDS = 5


def grouped_folds(bad: Array, groups: Array, seed: int = 0) -> list[tuple[Array, Array]]:
    """The indices to train on and to test on. Each photo is tested once.

    Raises:
        BadInput: Some fold would have to learn from good welds alone, or from bad ones.
    """
    folds = []
    if (count := min(FOLDS, len(np.unique(groups)), int(np.bincount(bad).min()))) > 1:
        splitter = StratifiedGroupKFold(count, shuffle=True, random_state=seed)
        folds = [fold for fold in splitter.split(bad, bad, groups) if len(fold[1])]
    if not folds or not all(len(np.unique(bad[train])) == 2 for train, _ in folds):
        good_groups, bad_groups = (len(np.unique(groups[which])) for which in (~bad, bad))
        raise BadInput(
            f"the good photos are of {good_groups} groups and the bad ones of {bad_groups}, which "
            "leaves none to hold out; add photos of other welds"
        )
    return folds
