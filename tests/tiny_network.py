"""A small ONNX face network: it averages 8x8 blocks and projects them at random."""

import numpy as np
from onnx import TensorProto, helper, numpy_helper

LENGTH = 48


def projection(seed=0):
    """Its rows ignore a picture's overall brightness."""
    matrix = np.random.default_rng(seed).standard_normal((LENGTH, 3 * 14 * 14))
    return (matrix - matrix.mean(axis=1, keepdims=True) + 0.001).astype(np.float32)


def write_network(path, seed=0, *, size=112, flat=True):
    nodes = [
        helper.make_node(
            "AveragePool", ["data"], ["blocks"], kernel_shape=[size // 14] * 2, strides=[size // 14] * 2
        )
    ]
    output = helper.make_tensor_value_info("blocks", TensorProto.FLOAT, [1, 3, 14, 14])
    weights = []
    if flat:
        nodes.append(helper.make_node("Flatten", ["blocks"], ["row"]))
        nodes.append(helper.make_node("Gemm", ["row", "matrix"], ["embedding"], transB=1))
        output = helper.make_tensor_value_info("embedding", TensorProto.FLOAT, [1, LENGTH])
        weights = [numpy_helper.from_array(projection(seed), "matrix")]
    picture = helper.make_tensor_value_info("data", TensorProto.FLOAT, [1, 3, size, size])
    graph = helper.make_graph(nodes, "tiny", [picture], [output], weights)
    path.write_bytes(
        helper.make_model(graph, opset_imports=[helper.make_opsetid("", 13)]).SerializeToString()
    )
    return path
