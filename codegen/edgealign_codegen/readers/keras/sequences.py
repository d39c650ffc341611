"""Embeddings, masks and recurrent layers."""

from dataclasses import replace

import numpy as np

from edgealign_codegen.ir import Activation, Window
from edgealign_codegen.ir.combining import Pool
from edgealign_codegen.ir.sequences import Cell, Embed, Mask, Recurrent
from edgealign_codegen.ir.weighted import Conv

from .activations import function_of
from .merging import add, concatenate
from .site import Site, Value, lowers
from .windows import dense

_CELLS = {"SimpleRNN": Cell.SIMPLE, "LSTM": Cell.LSTM, "GRU": Cell.GRU}


@lowers("Embedding", sets_mask=True)
def lower_embedding(site: Site) -> Value:
    source, table = site.source, site.array(site.layer.embeddings)
    window = Window.pointwise((*source.shape, 1))
    rows = site.add(Embed, [source.tensor], (*source.shape, table.shape[1]), window, table=table)
    return replace(rows, mask=_mask(site, source, window, 0.0) if site.layer.mask_zero else None)


@lowers("Masking", sets_mask=True)
def lower_masking(site: Site) -> Value:
    source, window = site.source, Window.pointwise(site.source.shape)
    padding = np.asarray(site.layer.mask_value, np.float32)
    if padding.size != 1 or not np.isfinite(padding):
        raise site.unsupported(f"mask_value={site.layer.mask_value}")
    mask = _mask(site, source, window, padding.item())
    if padding:  # Keras turns masked steps to zeros, and so does a masked mean of one step.
        source = site.add(Pool, [source.tensor, mask], source.shape, window, average=True)
    return replace(source, mask=mask, copy=object())


@lowers(*_CELLS, sets_mask=True)
def lower_recurrent(site: Site) -> Value:
    return _with_mask(site, _recurrent(site))


@lowers("Bidirectional", sets_mask=True)
def lower_bidirectional(site: Site) -> Value:
    layer = site.layer
    if layer.merge_mode not in ("concat", "sum", "ave"):
        raise site.unsupported(f"merge_mode={layer.merge_mode}")
    halves = [
        _recurrent(site.inside(layer.forward_layer), "forward"),
        _recurrent(site.inside(layer.backward_layer), "backward"),
    ]
    if layer.merge_mode == "concat":
        return _with_mask(site, concatenate(site, halves, len(halves[0].shape) - 1))
    return _with_mask(site, add(site, halves, [0.5 if layer.merge_mode == "ave" else 1] * 2))


def with_own_mask(site: Site, compared: Value, padding: float, over_channels: bool) -> Value:
    """The layer's input, masked wherever `compared` holds `padding`."""
    shape = compared.shape if over_channels else (*compared.shape, 1)
    if shape[:-1] != site.source.shape[:-1] or not np.isfinite(padding):
        raise site.unsupported(f"a mask of shape {shape[:-1]} for padding of {padding}")
    return replace(site.source, mask=_mask(site, compared, Window.pointwise(shape), float(np.float32(padding))))


def _mask(site: Site, source: Value, window: Window, padding: float) -> str:
    for op in site.draft.ops:
        if isinstance(op, Mask) and (op.inputs, op.window, op.padding) == ((source.tensor,), window, padding):
            return op.output
    return site.add(Mask, [source.tensor], (window.positions,), window, "mask", padding=padding).tensor


def _with_mask(site: Site, output: Value) -> Value:
    return replace(output, mask=site.source.mask if site.layer.return_sequences else None)


def _recurrent(site: Site, direction: str = "") -> Value:
    """Lowers one direction: a dense layer for the input's share of every step's sums, then the loop over the state."""
    layer, source = site.layer, site.source
    site.require_stock()
    if type(layer).__name__ not in _CELLS:
        raise site.unsupported()
    site.require("stateful", False)
    site.require("return_state", False)
    site.require_rank(2)
    cell, units = _CELLS[type(layer).__name__], layer.cell.units
    own = site.array(layer.cell.recurrent_kernel)
    biases = np.zeros((2, own.shape[1]), np.float32)
    if layer.cell.use_bias:
        given = np.atleast_2d(site.array(layer.cell.bias))  # A GRU that resets after has a row for the state too.
        biases[: len(given)] = given
    parts = [slice(None)]
    if cell is Cell.GRU and not layer.cell.reset_after:
        cell, parts = Cell.GRU_RESET_BEFORE, [slice(2 * units), slice(2 * units, None)]

    sums = dense(site, source, site.array(layer.cell.kernel), biases[0], f"{direction} input".strip())
    state = Window.pointwise((units,))
    return site.add(
        Recurrent,
        [sums.tensor, *([source.mask] if source.mask else [])],
        (source.shape[0], units) if layer.return_sequences else (units,),
        Window.pointwise(sums.shape),
        direction,
        cell=cell,
        products=tuple(Conv("", (), "", state, biases[1, part], Activation(), own[:, part]) for part in parts),
        activation=function_of(site, "activation"),
        gate=function_of(site, "activation" if cell is Cell.SIMPLE else "recurrent_activation"),
        backwards=bool(layer.go_backwards),
        sequences=bool(layer.return_sequences),
        flips=direction == "backward",
        zeroes_masked=bool(layer.zero_output_for_mask),
    )
