"""Random networks of every supported layer, with branches, masks, and weights that are nowhere zero."""

import keras
import numpy as np
from keras import layers

from edgealign_codegen.ir.curves import CURVES

TOKENS = 9
# An exponential is left out, since a stack of them overflows.
ACTIVATIONS = [None, None, "relu", "relu", "relu6", "softmax", "log_softmax"]
ACTIVATIONS += [name for name in CURVES if name != "exponential"]
WIDTHS = (1, 3, 4, 8, 16, 17, 36, 70)


def fill(model, rng):
    for variable in model.weights:
        shape = variable.shape
        if variable.name in ("moving_variance", "gamma"):
            values = rng.uniform(0.4, 1.6, shape)
        elif "kernel" in variable.name:
            fan_in = np.prod(
                shape[:-2] if "depthwise" in variable.path and "point" not in variable.name else shape[:-1]
            )
            if "transpose" in variable.path:
                fan_in = np.prod(shape) / shape[-2]
            values = rng.normal(0, (0.6 if "recurrent" in variable.name else 1.2) / np.sqrt(fan_in), shape)
        else:
            values = rng.normal(0, 1 if variable.name == "embeddings" else 0.3, shape)
        variable.assign(values)
    return model


class Builder:
    def __init__(self, seed):
        self.rng = np.random.default_rng(seed)
        self.mask = None

    def pick(self, *choices):
        return choices[self.rng.integers(len(choices))]

    def flag(self):
        return self.pick(True, False)

    def options(self):
        return {"activation": self.pick(*ACTIVATIONS), "use_bias": self.pick(True, True, False)}

    def of_rank(self, name, x):
        return getattr(layers, f"{name}{len(x.shape) - 2}D")

    def window(self, x, same_size=False):
        padding = "same" if same_size else self.pick("same", "valid")
        size = tuple(int(self.rng.integers(1, (min(n, 4) if padding == "valid" else 4) + 1)) for n in x.shape[1:-1])
        return size, 1 if same_size else self.pick(1, 1, 2, 3), padding

    def convolution(self, x, same_size=False):
        size, strides, padding = self.window(x, same_size)
        fits = padding == "same" or all(2 * k - 1 <= n for k, n in zip(size, x.shape[1:-1], strict=True))
        options = self.options() | {"dilation_rate": self.pick(1, 2) if strides == 1 and fits else 1}
        kind = self.pick("Conv", "DepthwiseConv", "SeparableConv")
        if kind != "Conv":
            options["depth_multiplier"] = self.pick(1, 1, 2, 3) if x.shape[-1] < 40 else 1
        elif len(size) == 1 and self.flag():
            padding = "causal"
        filters = [] if kind == "DepthwiseConv" else [self.pick(*WIDTHS)]
        if kind == "Conv" and options["dilation_rate"] == 1:
            options["groups"] = self.pick(*(n for n in (1, 2, 3, 4) if x.shape[-1] % n == filters[0] % n == 0))
        return self.of_rank(kind, x)(*filters, size, strides, padding, **options)(x)

    def pool(self, x):
        return self.of_rank(self.pick("MaxPooling", "AveragePooling"), x)(*self.window(x))(x)

    def padding(self, x):
        margins = self.rng.integers(0, 3, (len(x.shape) - 2, 2)).tolist()
        padded = self.of_rank("ZeroPadding", x)(margins if len(margins) == 2 else margins[0])(x)
        return self.convolution(padded) if self.flag() else padded

    def enlargement(self, x):
        rank = len(x.shape) - 2
        if self.flag():
            return self.of_rank("UpSampling", x)(2 if rank == 1 else (self.pick(1, 2), self.pick(1, 3)))(x)
        size, strides = ([self.pick(*choices) for _ in range(rank)] for choices in ((1, 2, 3, 4, 5), (1, 2, 2, 3)))
        kind = getattr(layers, f"Conv{rank}DTranspose")
        return kind(self.pick(*WIDTHS[:-2]), size, strides, self.pick("same", "valid"), **self.options())(x)

    def rearrangement(self, x):
        margins = [np.diff([0, *sorted(self.rng.integers(0, n, 2))]).tolist() for n in x.shape[1:-1]]
        slices = [slice(int(self.rng.integers(n)), None, self.pick(1, 1, 2, -1)) for n in x.shape[1:]]
        return self.pick(
            lambda: self.of_rank("Cropping", x)(margins if len(margins) == 2 else margins[0])(x),
            lambda: layers.Permute((self.rng.permutation(len(x.shape) - 1) + 1).tolist())(x),
            lambda: x[:, *slices],
        )()

    def gate(self, x):
        """Multiplies by, or adds, a tensor that may have to be broadcast."""
        source = self.global_pool(x) if self.flag() else x
        gate = layers.Dense(self.pick(1, x.shape[-1], x.shape[-1]), "sigmoid")(source)
        return self.pick(layers.Multiply, layers.Multiply, layers.Add)()([x, gate][:: self.pick(1, -1)])

    def attention(self, x):
        options = {"use_bias": self.flag(), "dropout": self.pick(0.0, 0.1)}
        layer = layers.MultiHeadAttention(self.pick(1, 2, 3), self.pick(1, 4, 17), self.pick(None, 5), **options)
        attended = layer(x, self.dense(x) if self.flag() else x, use_causal_mask=self.flag())
        return layers.LayerNormalization(epsilon=0.01, center=self.flag(), scale=self.flag())(attended)

    def normalisation(self, x):
        if self.pick(False, False, False, True):
            return layers.Normalization(mean=0.3, variance=self.rng.uniform(0.5, 2))(x)
        return layers.BatchNormalization(center=self.flag(), scale=self.flag(), epsilon=self.pick(1e-3, 0.1))(x)

    def elementwise(self, x):
        return self.pick(
            lambda: layers.Activation(self.pick(*ACTIVATIONS[2:])),
            lambda: self.pick(layers.ReLU(1.5), layers.ReLU(negative_slope=0.1), layers.LeakyReLU(), layers.ELU(0.7)),
            lambda: layers.Rescaling(self.pick(0.5, -1.5, self.rng.uniform(0.5, 2, x.shape[-1]).tolist()), 0.25),
            lambda: self.pick(layers.Dropout(0.5), layers.AlphaDropout(0.5), layers.ActivityRegularization(0.1)),
            lambda: layers.PReLU(shared_axes=self.pick(None, list(range(1, len(x.shape) - 1)))),
            lambda: self.pick(
                lambda x: x / 2 - 1,
                lambda x: keras.ops.subtract(self.rng.normal(size=x.shape[1:]).astype(np.float32), x),
            ),
        )()(x)

    def dense(self, x):
        layer = layers.Dense(self.pick(*WIDTHS), **self.options())
        return (layers.TimeDistributed(layer) if len(x.shape) == 3 and self.flag() else layer)(x)

    def branches(self, x):
        other = self.convolution(x, same_size=True) if len(x.shape) > 2 and self.flag() else self.dense(x)
        if self.flag():
            return layers.Concatenate()([other, x, self.elementwise(x)][: self.pick(2, 3)])
        other = layers.Dense(x.shape[-1])(other)
        masked = getattr(x, "_keras_mask", None) is not None
        join = self.pick(layers.Add(), layers.Add(), layers.Average(), *([] if masked else [layers.Concatenate(1)]))
        return self.pick(lambda: join([x, other, x][: self.pick(2, 3)]), lambda: layers.Subtract()([x, other]))()

    def recurrent(self, x, sequences=True):
        kind = self.pick(layers.LSTM, layers.GRU, layers.SimpleRNN)
        both_ways = self.flag()
        options = {"use_bias": self.pick(True, True, False), "go_backwards": self.flag() and not both_ways}
        options |= {"activation": self.pick("tanh", "tanh", "tanh", "relu", "softsign", None)}
        if kind is not layers.SimpleRNN:
            options["recurrent_activation"] = self.pick("sigmoid", "sigmoid", "hard_sigmoid")
        if kind is layers.GRU:
            options["reset_after"] = self.flag()
        layer = kind(self.pick(*WIDTHS[:-1]), return_sequences=sequences, **options)
        if both_ways:
            layer = layers.Bidirectional(layer, self.pick("concat", "concat", "sum", "ave"))
        fits = self.mask is not None and self.mask.shape[1] == x.shape[1]
        return layer(x, mask=self.mask) if fits and self.flag() else layer(x)

    def global_pool(self, x):
        kind = self.of_rank(self.pick("GlobalAveragePooling", "GlobalMaxPooling"), x)
        return kind(keepdims=self.pick(False, False, True))(x)

    def stack(self, x, steps, count):
        for _ in range(count):
            x = self.pick(*steps, self.normalisation, self.elementwise, self.dense, self.branches)(x)
        return x

    def head(self, x, *summaries):
        x = self.pick(lambda x: x, layers.Flatten(), self.global_pool, *summaries)(x)
        return self.stack(x, [], self.pick(0, 1, 2))


def feed_forward(seed):
    """A model that int8 can run too, and inputs for it."""
    make = Builder(seed)
    source = keras.Input((*(make.pick(1, 5, 8, 9) for _ in range(make.pick(1, 2, 2))), make.pick(1, 2, 3, 19)))
    x = make.pick(make.convolution, make.convolution, make.padding, make.normalisation)(source)
    x = make.stack(
        x,
        [make.convolution, make.convolution, make.pool, make.padding, make.rearrangement, make.gate],
        make.pick(1, 2, 3),
    )
    x = make.enlargement(x) if make.pick(False, False, False, True) else x
    model = keras.Model(
        source, make.head(x, layers.Reshape((-1, 1)), lambda x: layers.RepeatVector(2)(layers.Flatten()(x)))
    )
    return fill(model, make.rng), make.rng.uniform(-1, 2, (48, *source.shape[1:])).astype(np.float32)


def recurrent(seed):
    """A model of sequences, and inputs that have padding at either end and within."""
    make = Builder(seed)
    steps, features, padding = make.pick(1, 4, 7), make.pick(0, 0, 1, 5), make.pick(0.0, -1.0)
    real = make.rng.random((8, steps)) < 0.7
    real[np.arange(8), np.arange(8) % steps] = True
    if features:
        x = source = keras.Input((steps, features))
        x = layers.Masking(padding)(x) if make.pick(True, True, False) else x
        make.mask = keras.ops.any(keras.ops.not_equal(source, padding), axis=-1)
        batch = np.where(real[..., None], make.rng.uniform(-1, 2, (8, steps, features)), padding)
    else:
        source = keras.Input((steps,), dtype=make.pick("int32", "float32"))
        x = layers.Embedding(TOKENS, make.pick(*WIDTHS), mask_zero=make.pick(True, True, False))(source)
        make.mask = keras.ops.not_equal(source, 0)
        batch = real * make.rng.integers(1, TOKENS, real.shape)
    x = make.stack(x, [make.convolution], make.pick(0, 0, 1))
    x = make.stack(make.recurrent(x), [make.recurrent] * 3 + [make.attention] * 2, make.pick(0, 1, 2))
    model = keras.Model(source, make.head(x, *[lambda x: make.recurrent(x, sequences=False)] * 2))
    return fill(model, make.rng), batch.astype(source.dtype)


def any_network(seed):
    return (recurrent if seed % 5 < 2 else feed_forward)(seed)
