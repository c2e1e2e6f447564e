"""A small ONNX face network: it averages 8x8 blocks and projects them at random."""

import numpy as np
from onnx import TensorProto, helper, numpy_helper

LENGTH = 48


def projection(seed=0):
    """Its rows ignore a picture's overall brightness."""
    matrix = np.random.default_rng(seed).standard_normal((LENGTH, 3 * 14 * 14))
    return (matrix - matrix.mean(axis=1, keepdims=True) + 0.001).astype(np.float32)


def write_network(
    path, seed=0, *, size=112, flat=True, steps=(), gain=1.0, channels_last=False, with_length=False
):
    """`steps` are pairs of an operator and a constant, which the input passes first."""
    names = ["data", *(f"step{place}" for place in range(len(steps)))]
    nodes = [
        helper.make_node(operator, [names[place], f"constant{place}"], [names[place + 1]])
        for place, (operator, _) in enumerate(steps)
    ]
    weights = [
        numpy_helper.from_array(np.array(constant, np.float32), f"constant{place}")
        for place, (_, constant) in enumerate(steps)
    ]
    if channels_last:
        nodes.append(helper.make_node("Transpose", names[-1:], ["planes"], perm=[0, 3, 1, 2]))
        names.append("planes")
    nodes += [
        helper.make_node(
            "AveragePool", names[-1:], ["blocks"], kernel_shape=[size // 14] * 2, strides=[size // 14] * 2
        )
    ]
    output = helper.make_tensor_value_info("blocks", TensorProto.FLOAT, [1, 3, 14, 14])
    if flat:
        nodes.append(helper.make_node("Flatten", ["blocks"], ["row"]))
        nodes.append(helper.make_node("Gemm", ["row", "matrix"], ["embedding"], transB=1))
        output = helper.make_tensor_value_info("embedding", TensorProto.FLOAT, [1, LENGTH])
        weights.append(numpy_helper.from_array(gain * projection(seed), "matrix"))
    outputs = [output]
    if with_length:
        nodes.append(helper.make_node("ReduceL2", ["embedding"], ["length"], axes=[1]))
        outputs.append(helper.make_tensor_value_info("length", TensorProto.FLOAT, [1, 1]))
    shape = ["batch", size, size, 3] if channels_last else [1, 3, size, size]
    picture = helper.make_tensor_value_info("data", TensorProto.FLOAT, shape)
    graph = helper.make_graph(nodes, "tiny", [picture], outputs, weights)
    path.write_bytes(
        helper.make_model(graph, opset_imports=[helper.make_opsetid("", 13)]).SerializeToString()
    )
    return path
