"""Writes model files that no converter would."""

import pathlib

import flatbuffers
import numpy as np
from ai_edge_litert import schema_py_generated as schema


def record(kind, **fields):
    made = getattr(schema, kind + "T")()
    vars(made).update(fields)
    return made


class Sketch:
    """One input, and then operators in a row. `last` is the latest tensor, and the output."""

    def __init__(self, *shape, name="input"):
        self.graph = record("SubGraph", tensors=[], operators=[], inputs=[0], name=name)
        self.model = record(
            "Model", version=3, subgraphs=[self.graph], buffers=[record("Buffer")], operatorCodes=[]
        )
        self.last = self.tensor(shape, name=name)

    def tensor(self, shape=(1,), **fields):
        self.graph.tensors.append(record("Tensor", shape=list(shape), **fields))
        return len(self.graph.tensors) - 1

    def constant(self, values, **fields):
        whole = np.asarray(values).dtype.kind == "i"
        values = np.array(values, "i4" if whole else "f4")
        self.model.buffers.append(record("Buffer", data=np.frombuffer(values.tobytes(), "u1")))
        fields = {"shape": values.shape, **fields}
        return self.tensor(type=2 if whole else 0, buffer=len(self.model.buffers) - 1, **fields)

    def apply(self, kind, inputs, table=None, **options):
        number = getattr(schema.BuiltinOperator, kind, schema.BuiltinOperator.CUSTOM)
        codes = self.model.operatorCodes
        codes.append(record("OperatorCode", builtinCode=number, customCode=kind))
        operator = record("Operator", opcodeIndex=len(codes) - 1, inputs=inputs, outputs=[self.tensor()])
        if table:
            operator.builtinOptionsType = getattr(schema.BuiltinOptions, table)
            operator.builtinOptions = record(table, **options)
        self.graph.operators.append(operator)
        return operator.outputs[0]

    def then(self, kind, *more, table=None, **options):
        self.last = self.apply(kind, [self.last, *more], table, **options)
        return self

    def dense(self, units, inputs):
        return self.then("FULLY_CONNECTED", self.constant(np.eye(units, inputs)), self.constant(np.zeros(units)))

    def total(self, rank):
        return self.then("SUM", self.constant(list(range(1, rank))))

    def save(self, name="model.tflite"):
        self.graph.outputs = [self.last]
        builder = flatbuffers.Builder()
        builder.Finish(self.model.Pack(builder), b"TFL3")
        pathlib.Path(name).write_bytes(builder.Output())
        return name


def repeated(part, times):
    """A list whose entries all point to one copy of `part` in the file."""

    class Shared:
        offset = None

        def Pack(self, builder):
            self.offset = self.offset or part.Pack(builder)
            return self.offset

    return [Shared()] * times
