"""Reads and changes model files through LiteRT's own schema."""

import pathlib

import flatbuffers
import numpy as np
from ai_edge_litert import schema_py_generated as schema

OPERATORS = {number: name for name, number in vars(schema.BuiltinOperator).items() if isinstance(number, int)}


def load(path):
    return schema.ModelT.InitFromPackedBuf(pathlib.Path(path).read_bytes(), 0)


def save(model, path, identifier=b"TFL3"):
    builder = flatbuffers.Builder()
    builder.Finish(model.Pack(builder), identifier)
    path.write_bytes(builder.Output())
    return path


def record(kind, **fields):
    made = getattr(schema, kind + "T")()
    vars(made).update(fields)
    return made


def kind_of(model, operator):
    code = model.operatorCodes[operator.opcodeIndex]
    return OPERATORS[max(code.builtinCode, code.deprecatedBuiltinCode)]


def versions(path):
    """The kind of each operator, the types of its inputs, and its version."""
    model = load(path)
    return {
        (
            kind_of(model, one),
            tuple(graph.tensors[index].type for index in one.inputs if index >= 0),
            model.operatorCodes[one.opcodeIndex].version,
        )
        for graph in model.subgraphs
        for one in graph.operators or []
    }


def kinds(path):
    return {kind for kind, _, _ in versions(path)}


def entry(path, name):
    model = load(path)
    return next(bytes(model.buffers[one.buffer].data) for one in model.metadata if one.name == name.encode())


def operands(path):
    """Every float32 constant, by the subgraph, the operator and the slot that read it."""
    model = load(path)
    found = {}
    for number, graph in enumerate(model.subgraphs):
        for index, operator in enumerate(graph.operators):
            for slot, tensor in enumerate(graph.tensors[one] for one in operator.inputs if one >= 0):
                data = model.buffers[tensor.buffer].data
                if tensor.type == 0 and data is not None and len(data):
                    found[number, index, slot] = np.frombuffer(bytes(data), "f4")
    return found


class Drawing:
    """Builds a model, a subgraph at a time. Functions return the index of the tensor that they make."""

    def __init__(self):
        self.model = record("Model", version=3, subgraphs=[], buffers=[record("Buffer")], operatorCodes=[])
        self.begin()

    def begin(self):
        self.graph = record("SubGraph", tensors=[], operators=[], inputs=[], outputs=[])
        self.model.subgraphs.append(self.graph)

    def tensor(self, shape, kind="FLOAT32", **fields):
        name = f"t{len(self.model.subgraphs)}_{len(self.graph.tensors)}"
        kind = getattr(schema.TensorType, kind)
        self.graph.tensors.append(record("Tensor", shape=list(shape), type=kind, name=name, **fields))
        return len(self.graph.tensors) - 1

    def input(self, shape, kind="FLOAT32"):
        self.graph.inputs.append(self.tensor(shape, kind))
        return self.graph.inputs[-1]

    def stored(self, data, shape, kind, **fields):
        self.model.buffers.append(record("Buffer", data=np.frombuffer(data.tobytes(), "u1")))
        return self.tensor(shape, kind, buffer=len(self.model.buffers) - 1, **fields)

    def constant(self, values):
        values = np.asarray(values)
        whole = values.dtype.kind == "i"
        return self.stored(values.astype("i4" if whole else "f4"), values.shape, "INT32" if whole else "FLOAT32")

    def connect(self, name, /, inputs, outputs, table=None, version=1, **options):
        number = getattr(schema.BuiltinOperator, name)
        codes = self.model.operatorCodes
        codes.append(
            record("OperatorCode", builtinCode=number, deprecatedBuiltinCode=min(number, 127), version=version)
        )
        operator = record("Operator", opcodeIndex=len(codes) - 1, inputs=inputs, outputs=outputs)
        if table in vars(schema.BuiltinOptions):
            operator.builtinOptionsType = getattr(schema.BuiltinOptions, table)
            operator.builtinOptions = record(table, **options)
        elif table:
            operator.builtinOptions2Type = getattr(schema.BuiltinOptions2, table)
            operator.builtinOptions2 = record(table, **options)
        self.graph.operators.append(operator)
        return outputs

    def apply(self, name, /, inputs, shape, table=None, kind="FLOAT32", **options):
        """The result is the subgraph's output, until another operator follows."""
        self.graph.outputs = self.connect(name, inputs, [self.tensor(shape, kind)], table, **options)
        return self.graph.outputs[0]

    def dense(self, x, weights, bias, **options):
        shape = [1, self.graph.tensors[weights].shape[0]]
        return self.apply("FULLY_CONNECTED", [x, weights, bias], shape, "FullyConnectedOptions", **options)

    def softmax(self, x):
        return self.apply("SOFTMAX", [x], self.graph.tensors[x].shape, "SoftmaxOptions", beta=1.0)
