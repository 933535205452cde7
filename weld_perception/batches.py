"""Batches of augmented crops, from one folder or several."""

from collections.abc import Sequence
from functools import lru_cache

import numpy as np

from weld_core.geometry import Array
from weld_core.mask import NOT_JOINTS
from weld_perception.augmentation import composite, crop
from weld_perception.labelled_images import BACKGROUND, LabelledImages

_COMPOSITING_CHANCE = 0.15
_CACHED_PHOTOS = 200


def targets(data: LabelledImages, classes: Sequence[str]) -> Array:
    """For each of a folder's classes, what a network with ``classes`` should answer.

    That is an index into ``classes``, or one of two more that stand for any class that is no joint,
    and for any joint. So photos that mark only a "seam" can teach a network that knows its kinds.
    """
    result = []
    for name, joint in zip(data.classes, data.joints, strict=True):
        vague = name == BACKGROUND and "plate" not in data.classes
        exact = name in classes and not vague and joint == (name not in NOT_JOINTS)
        result.append(classes.index(name) if exact else len(classes) + joint)
    return np.array(result, np.uint8)


class Crops:
    """Random crops, with an equal share from each folder. Their labels are `targets`."""

    def __init__(self, folders: Sequence[LabelledImages], classes: Sequence[str]) -> None:
        self.folders, self.classes = folders, classes
        self._targets = [targets(folder, classes) for folder in folders]
        self._read = lru_cache(_CACHED_PHOTOS)(self._read_uncached)

    def _read_uncached(self, source: int, index: int) -> tuple[Array, Array, Array]:
        folder = self.folders[source]
        photo, labels = folder.read(folder.examples[index])
        return photo, labels, folder.joints.take(labels)

    def _plain(self, rng: np.random.Generator, source: int, size: int) -> tuple[Array, Array]:
        index = int(rng.integers(len(self.folders[source].examples)))
        return crop(rng, *self._read(source, index), size)

    def _augmented(self, rng: np.random.Generator, source: int, size: int) -> tuple[Array, Array]:
        photo, labels = self._plain(rng, source, size)
        answers = self._targets[source].take(labels)
        if "plate" in self.folders[source].classes and rng.random() < _COMPOSITING_CHANCE:
            other = int(rng.integers(len(self.folders)))
            scene, behind = self._plain(rng, other, size)
            if (behind > 0).mean() < 0.4:  # a plate on a plate would be a lap joint
                photo = composite(photo, labels > 0, scene)
                answers = np.where(labels > 0, answers, self._targets[other][behind])
        return photo, answers

    def batch(self, rng: np.random.Generator, count: int, size: int) -> tuple[Array, Array]:
        """RGB (count, size, size, 3) and labels (count, size, size), both 8-bit."""
        sources = (rng.integers(len(self.folders)) + np.arange(count)) % len(self.folders)
        photos, labels = zip(
            *(self._augmented(rng, s, size) for s in sources.tolist()), strict=True
        )
        return np.stack(photos), np.stack(labels)
