"""A bead model for tests, which needs no training."""

import numpy as np
from onnx import TensorProto, helper, numpy_helper

from weld_inspection.photos.features import VIEW_PX
from weld_inspection.photos.head import Limits, Scorer
from weld_inspection.photos.model import save_model


def write_red_is_bad(path):
    """A model by hand, whose features are a photo's mean colour."""
    nodes = [
        helper.make_node("Cast", ["rgb"], ["values"], to=TensorProto.FLOAT),
        helper.make_node("ReduceMean", ["values", "axes"], ["texture"], keepdims=0),
        helper.make_node("Identity", ["texture"], ["subject"]),
    ]
    rgb = helper.make_tensor_value_info("rgb", TensorProto.UINT8, (*VIEW_PX[::-1], 3))
    means = [
        helper.make_tensor_value_info(n, TensorProto.FLOAT, [3]) for n in ("texture", "subject")
    ]
    axes = numpy_helper.from_array(np.array([0, 1]), "axes")
    graph = helper.make_graph(nodes, "colour", [rgb], means, [axes])
    network = helper.make_model(graph, opset_imports=[helper.make_opsetid("", 18)], ir_version=10)
    scorer = Scorer(np.array([0.1, -0.1, 0, -8]), np.array([0, 0, 0, -1.0]), np.ones((1, 3)))
    save_model(path, network.SerializeToString(), scorer, Limits(-1, 1, 0, 0.2))
    return path
