"""Tries model files in other runtimes, each in a process of its own, since a runtime may abort."""

import os

import numpy as np


def succeeds(call, *arguments):
    child = os.fork()
    if child == 0:
        try:
            for stream in (1, 2):
                os.dup2(os.open(os.devnull, os.O_WRONLY), stream)
            call(*arguments)
            os._exit(0)
        finally:
            os._exit(1)
    return os.waitpid(child, 0)[1] == 0


def run_in_micro(path, arena=64 << 20):
    from tflite_micro import runtime

    interpreter = runtime.Interpreter.from_file(str(path), arena_size=arena)
    given = interpreter.get_input_details(0)
    interpreter.set_input(np.zeros(given["shape"], given["dtype"]), 0)
    interpreter.invoke()


def run_in_onert(path):
    import onert

    session = onert.infer.session(str(path))
    session.infer([np.zeros(np.abs(one.dims), one.dtype) for one in session.get_inputs_tensorinfo()])
