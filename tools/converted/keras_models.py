"""Typical small models, as the current Keras builds them. Each takes one sample at a time."""

from collections.abc import Callable
from typing import Any

import keras
from keras import layers as L
from keras import ops

Layer = Callable[[Any], Any]
PICTURE, SERIES, WORDS, ROW, VOLUME = (16, 16, 3), (12, 5), (10,), (8,), (6, 8, 8, 2)


def attention(x: Any) -> Any:
    x = L.Dense(8)(x)
    x = L.LayerNormalization()(x + L.MultiHeadAttention(2, 4)(x, x))
    return L.LayerNormalization()(x + L.Dense(8)(L.Dense(16, activation="gelu")(x)))


def causal_attention(x: Any) -> Any:
    return L.MultiHeadAttention(2, 4)(x, x, use_causal_mask=True)


def excite(x: Any) -> Any:
    return x * L.Dense(x.shape[-1], activation="hard_sigmoid")(L.GlobalAveragePooling2D(keepdims=True)(x))


def decode(x: Any) -> Any:
    inner = L.Conv2DTranspose(4, 3, 2, "same", activation="relu")(L.Conv2D(8, 3, 2, "same", activation="relu")(x))
    return L.Concatenate()([inner, x])


def branch(x: Any) -> Any:
    one, other = L.Dense(6), L.Dense(6, activation="tanh")
    one.build(x.shape)
    other.build(x.shape)
    choose = L.Lambda(lambda v: ops.cond(ops.sum(v) > 0, lambda: one(v), lambda: other(v)), output_shape=(6,))
    choose.parts = [one, other]
    return choose(x)


def convolve(activation: str | None = None) -> Layer:
    return L.Conv2D(8, 3, activation=activation)  # type: ignore[no-any-return]


def bodies() -> dict[str, tuple[tuple[int, ...], list[Layer]]]:
    return {
        "lstm": (SERIES, [L.LSTM(8)]),
        "gru": (SERIES, [L.GRU(8)]),
        "simple_rnn": (SERIES, [L.SimpleRNN(8)]),
        "stacked": (SERIES, [L.LSTM(8, return_sequences=True), L.GRU(6)]),
        "sequences": (SERIES, [L.GRU(6, return_sequences=True), L.TimeDistributed(L.Dense(4))]),
        "bidirectional": (SERIES, [L.Bidirectional(L.LSTM(6, return_sequences=True)), L.GlobalMaxPooling1D()]),
        "masked": (WORDS, [L.Embedding(20, 6, mask_zero=True), L.Bidirectional(L.GRU(6))]),
        "masked_sequences": (SERIES, [L.Masking(), L.LSTM(6, return_sequences=True), L.GlobalAveragePooling1D()]),
        "conv_lstm": (VOLUME, [L.ConvLSTM2D(3, 3, padding="same")]),
        "branch": (ROW, [L.Dense(8), branch]),
        "conv_3d": (VOLUME, [L.Conv3D(4, 3, activation="relu"), L.Conv3D(4, 2, 2, "same")]),
        "conv_3d_transposed": (VOLUME, [L.Conv3D(4, 3, 2), L.Conv3DTranspose(3, 3, 2, "same")]),
        "temporal": (SERIES, [L.Conv1D(8, 3, padding="causal", dilation_rate=2, activation="elu"), L.MaxPool1D()]),
        "transformer": (SERIES, [attention, L.GlobalAveragePooling1D()]),
        "causal": (SERIES, [causal_attention]),
        "bag_of_words": (WORDS, [L.Embedding(20, 6, mask_zero=True), L.GlobalAveragePooling1D()]),
        "one_hot": (WORDS, [lambda x: ops.one_hot(x, 20)]),
        "excitation": (PICTURE, [convolve("hard_swish"), excite, L.SeparableConv2D(8, 3, activation="swish")]),
        "decoder": (PICTURE, [decode, L.AveragePooling2D(4)]),
        "upsampling": (PICTURE, [convolve(), L.UpSampling2D(interpolation="bilinear"), L.Cropping2D(11)]),
        "group_norm": (PICTURE, [convolve(), L.GroupNormalization(2), L.PReLU(shared_axes=[1, 2]), L.MaxPool2D(4)]),
        "rms_norm": (ROW, [L.Dense(8, activation="mish"), L.RMSNormalization()]),
        "unit_norm": (ROW, [L.Dense(8, activation="selu"), L.UnitNormalization()]),
        "soft": (ROW, [L.Dense(8, activation="softplus"), L.Dense(8, activation="softsign"), L.LeakyReLU()]),
        "gated": (ROW, [L.Dense(8), lambda x: ops.where(x > 0, x, ops.square(x))]),
        "running_sum": (SERIES, [L.Dense(4), lambda x: ops.cumsum(x, 1), lambda x: ops.flip(x, 1)]),
        "rounded": (ROW, [lambda x: ops.round(3 * x) + ops.sign(x) + ops.ceil(x) + ops.mod(x, 0.5)]),
        "resized": (PICTURE, [L.Resizing(10, 10), L.Rescaling(2.0, -1), convolve("relu6"), L.ZeroPadding2D()]),
    }


def models() -> dict[str, Any]:
    """Each ends in three logits."""
    keras.utils.set_random_seed(0)
    made = {}
    for name, (shape, layers) in bodies().items():
        given = x = keras.Input(shape, batch_size=1, dtype="int32" if shape == WORDS else "float32")
        for layer in layers:
            x = layer(x)
        model = made[name] = keras.Model(given, L.Dense(3)(L.Flatten()(x)))
        # The converter leaves out biases of 0 and scales of 1.
        for weights in model.trainable_weights:
            weights.assign_add(keras.random.uniform(weights.shape, -0.1, 0.1))
    return made
