"""Prints the median milliseconds of one Adam step in Samsung's onert.

usage: onert_step.py MODEL.circle BATCH mse|categorical_crossentropy
"""

import contextlib
import os
import statistics
import sys
import time

import numpy as np

os.environ["NUM_THREADS"] = "2"


def step_ms(path: str, batch: int, loss: str) -> float:
    from onert.experimental import train

    session = train.session(path)
    optimizer = train.optimizer.Adam(1e-5)
    optimizer.nums_trainable_ops = -1
    session.compile(optimizer, train.losses.MeanSquaredError() if loss == "mse" else loss, batch_size=batch)
    given, made = session.get_inputs_tensorinfo()[0], session.get_outputs_tensorinfo()[0]
    inputs = np.random.default_rng(0).uniform(0, 1, [batch, *given.dims[1 : given.rank]]).astype("f4")
    targets = np.eye(made.dims[1], dtype="f4")[np.arange(batch) % made.dims[1]]
    times: list[float] = []
    end = time.perf_counter() + 2
    while (start := time.perf_counter()) < end or len(times) < 3:
        session.train_step([inputs], [targets])
        times.append(1000 * (time.perf_counter() - start))
    return statistics.median(times)


if __name__ == "__main__":
    with contextlib.redirect_stdout(sys.stderr):
        result = step_ms(sys.argv[1], int(sys.argv[2]), sys.argv[3])
    print(result)
