"""An editable ONNX graph whose nodes can be added in any order."""

from __future__ import annotations

import re
from graphlib import TopologicalSorter
from itertools import count
from typing import Any

import numpy as np
import onnx
from onnx import helper, numpy_helper

from edge.common.types.arrays import PointArray


class OnnxGraph:
    def __init__(self, model: onnx.ModelProto) -> None:
        self.model = model
        self._nodes_by_output = {
            output: node for node in model.graph.node for output in node.output
        }
        self._constants = {tensor.name: tensor for tensor in model.graph.initializer}
        self._name_counter = count()

    def find_nodes(self, pattern: str) -> list[onnx.NodeProto]:
        """Return the nodes whose name ends with the regex `pattern`, sorted by name."""
        nodes_by_name = {node.name: node for node in self._nodes_by_output.values()}
        return [
            nodes_by_name[name] for name in sorted(nodes_by_name) if re.search(f"{pattern}$", name)
        ]

    def find_producer(self, tensor_name: str) -> onnx.NodeProto | None:
        return self._nodes_by_output.get(tensor_name)

    def get_weights(self, node: onnx.NodeProto) -> list[PointArray]:
        return [numpy_helper.to_array(self._constants[name]) for name in node.input[1:]]

    def add_node(self, stage: str, operator: str, *inputs: Any, **attributes: Any) -> str:
        """Add a node, and return its output's name. Each input is a tensor name or a constant."""
        name = f"{stage}/{operator}{next(self._name_counter)}"
        names = [
            self._to_tensor_name(value, f"{name}/{index}") for index, value in enumerate(inputs)
        ]
        self._nodes_by_output[name] = helper.make_node(operator, names, [name], name, **attributes)
        return name

    def replace_tensor(self, old_name: str, new_name: str) -> None:
        """Redirect consumers of `old_name` to `new_name`, which must have no consumers yet."""
        node = self._nodes_by_output[old_name] = self._nodes_by_output.pop(new_name)
        node.output[0] = old_name

    def build_model(self) -> onnx.ModelProto:
        """Return a model of the nodes that the outputs depend on, topologically sorted."""
        graph = self.model.graph
        dependencies: dict[str, list[str]] = {}
        pending = [output.name for output in graph.output]
        while pending:
            if (tensor_name := pending.pop()) not in dependencies:
                dependencies[tensor_name] = (
                    list(node.input) if (node := self.find_producer(tensor_name)) else []
                )
                pending += dependencies[tensor_name]
        order = list(TopologicalSorter(dependencies).static_order())
        nodes = {node.output[0]: node for node in map(self.find_producer, order) if node}
        constants = [self._constants[name] for name in order if name in self._constants]
        model = onnx.ModelProto()
        model.CopyFrom(self.model)
        model.graph.CopyFrom(
            helper.make_graph(nodes.values(), graph.name, graph.input, graph.output, constants)
        )
        return model

    def _to_tensor_name(self, value: Any, name: str) -> str:
        if isinstance(value, str):
            return value
        array = np.asarray(value)
        array = array.astype(np.float32) if array.dtype.kind == "f" else array
        self._constants[name] = numpy_helper.from_array(array, name)
        return name
