"""The paper's classifiers (section 3). Each learns from some inputs and scores others for ``nok``.

Its text gives the kinds and order of the layers. Sizes that it has only in figures are ours.
"""

import warnings
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
import torch
from sklearn.cluster import KMeans
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import Ridge
from sklearn.neural_network import MLPClassifier
from sklearn.preprocessing import normalize
from torch import nn

from weld_core.geometry import Array

Classifier = Callable[[Array, Array, Array], Array]
"""From training inputs, whether each is bad, and test inputs, to those's chances of being bad."""

CNN_SIZE_PX = 56, 60
_HIDDEN, _BATCH = 50, 16


def rbf(inputs: Array, bad: Array, test: Array) -> Array:
    """Gaussian units around the centres of k-means, and a linear output."""
    inputs, test = normalize(inputs), normalize(test)
    count = min(_HIDDEN, len(np.unique(inputs, axis=0)) // 2 + 1)
    distances = KMeans(count, random_state=0).fit(inputs).transform
    width = np.median(distances(inputs)) + 1e-9
    known, unknown = (np.exp(-((distances(each) / width) ** 2)) for each in (inputs, test))
    return Ridge(0.01).fit(known, bad).predict(unknown)


def _mlp(inputs: Array, bad: Array, test: Array, **options: Any) -> Array:
    batch = min(_BATCH, len(inputs))
    network = MLPClassifier(
        _HIDDEN, batch_size=batch, n_iter_no_change=200, random_state=0, **options
    )
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):  # 200 epochs
        return network.fit(normalize(inputs), bad).predict_proba(normalize(test))[:, 1]


ON_VECTORS: dict[str, Classifier] = {
    "rbf": rbf,
    "mlp-sigmoid": partial(_mlp, activation="logistic", solver="sgd", learning_rate_init=0.1),
    "mlp-relu": partial(_mlp, activation="relu"),
}
"""The two perceptrons are those that the paper builds with RSNNS and with Keras."""


def _convolution(before: int, after: int, stride: int = 1) -> nn.Module:
    return nn.Sequential(nn.Conv2d(before, after, 3, stride), nn.ReLU())


def _dense() -> list[nn.Module]:
    return [nn.Flatten(), nn.LazyLinear(256), nn.ReLU(), nn.Dropout(0.5), nn.Linear(256, 2)]


def _first_cnn() -> nn.Module:
    first = _convolution(1, 32), _convolution(32, 32), nn.MaxPool2d(2), nn.Dropout(0.25)
    return nn.Sequential(*first, _convolution(32, 64), nn.MaxPool2d(2), nn.Dropout(0.25), *_dense())


def _second_cnn() -> nn.Module:
    second = _convolution(32, 64), _convolution(64, 64), nn.MaxPool2d(2), nn.Dropout(0.25)
    return nn.Sequential(_convolution(1, 32, stride=3), nn.MaxPool2d(2), *second, *_dense())


def _cnn(
    build: Callable[[], nn.Module], images: Array, bad: Array, test: Array, epochs: int
) -> Array:
    torch.manual_seed(0)
    mean, spread = images.mean(), images.std() + 1e-9
    known, unknown = (
        torch.tensor((each - mean) / spread).float()[:, None] for each in (images, test)
    )
    network, labels = build(), torch.tensor(bad).long()
    network(known[:1])  # which sizes the dense layer
    optimizer = torch.optim.Adam(network.parameters())
    for _ in range(epochs):
        for batch in torch.randperm(len(known)).split(2 * _BATCH):
            optimizer.zero_grad()
            nn.functional.cross_entropy(network(known[batch]), labels[batch]).backward()
            optimizer.step()
    with torch.no_grad():
        logits = torch.cat([*map(network.eval(), unknown.split(2 * _BATCH))])
    return logits.softmax(dim=1)[:, 1].numpy()


def on_images(epochs: int) -> dict[str, Classifier]:
    """Both convolutional networks, for grey images of `CNN_SIZE_PX`."""
    builders = {"cnn1": _first_cnn, "cnn2": _second_cnn}
    return {name: partial(_cnn, build, epochs=epochs) for name, build in builders.items()}
