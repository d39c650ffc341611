"""`edgealign verify`."""

import json
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

import click
from click.core import ParameterSource

from .. import models
from ..boards import catalog, held_reference
from ..boards.held_reference import MaybeReference
from ..boards.kind import BoardKind
from ..engine.method import Method
from ..errors import InputError
from ..formats import SequenceFile, read_pairs
from ..mapping import DEFAULT_XDROP, check_settings
from ..scoring import Scoring
from ..verify import MAX_ERROR, MIN_AGREEMENT
from . import options
from .board_options import chosen_board
from .model_options import ModelChoice, array_file, model_options
from .options import refuse_options

if TYPE_CHECKING:
    from ..boards.connect import Board
    from ..verify.layer_report import LayerReport
    from ..verify.report import Report


class _Setup(NamedTuple):
    """The options that every kind of check shares."""

    board: BoardKind
    port: str | None
    twin: bool
    require_hardware: bool
    firmware: Path | None
    choice: ModelChoice
    limit: int | None

    def aligner(self) -> models.Model:
        return models.load(self.choice.model, self.choice.precision or "int8")

    def connect(self, model: models.AnyModel, reference: MaybeReference = None) -> "Board":
        from ..boards.connect import connect

        choices = self.port, self.twin, self.require_hardware, self.firmware
        return connect(self.board, model, *choices, reference=reference)


@click.command(params=catalog.options("verify"), short_help="Check what a board returns against Keras in float32.")
@click.argument("target", required=False)
@click.argument("query", required=False)
@click.option(
    "--inputs", type=array_file, metavar="X.npy", help="Check the model alone, layer by layer, on these inputs."
)
@click.option("--map", "mapping", is_flag=True, help="Map the reads in QUERY to the reference in TARGET.")
@click.option("--xdrop", type=int, metavar="X", show_default=str(DEFAULT_XDROP), help="As for `map`.")
@options.board_option(required=True)
@options.port
@options.twin
@options.require_hardware
@click.option(
    "--firmware",
    type=click.Path(exists=True, dir_okay=False, path_type=Path),
    metavar="IMAGE",
    help="Run this image on the twin, in place of a fresh build.",
)
@model_options
@options.scoring
@options.ends
@options.skip
@options.bridge
@click.option("--limit", type=click.IntRange(min=1), metavar="N", help="Check only the first N pairs, reads or inputs.")
@click.option(
    "--min-agreement",
    type=click.FloatRange(0, 1),
    default=MIN_AGREEMENT,
    help="The share of decisions on which a model that was quantised after training must agree with Keras. "
    "With --inputs it applies only if it is given.",
)
@click.option(
    "--max-error",
    type=click.FloatRange(min=0),
    default=MAX_ERROR,
    help="With --inputs, the relative error that int8 may cause in the outputs.",
)
@click.option("--json", "as_json", is_flag=True, help="Print the report as JSON.")
def verify(
    target: str | None,
    query: str | None,
    inputs: Path | None,
    mapping: bool,
    xdrop: int | None,
    board: str,
    port: str | None,
    twin: bool,
    require_hardware: bool,
    firmware: Path | None,
    scoring: Scoring,
    ends: str,
    skip: bool,
    bridge: bool,
    limit: int | None,
    min_agreement: float,
    max_error: float,
    as_json: bool,
    **fields: Any,
) -> None:
    """Align pairs, map reads or run any model on a board, and check every result against Keras in float32.

    TARGET and QUERY are paired as for `align`, or with --map are as for `map`. A failure shows the first step that
    differs. With --inputs in their place, the report gives each layer's error and cost, and int8 calibrates on the
    inputs unless --calibration is given. The exit status is 0 only if the board passes.
    A kind's own options, such as --cpu, choose another build for the twin.
    """
    chosen = chosen_board(board, "verify", fields)
    own = {str(option.name) for option in chosen.options.get("verify", ())}
    if (varied := chosen != catalog.load(board)) and (firmware or port or require_hardware):
        refuse_options(own, "to a board or an image, since it chooses a build for the twin")

    setup = _Setup(chosen, port, twin or varied, require_hardware, firmware, ModelChoice(**fields), limit)
    report: Report | LayerReport
    if inputs and not target:
        refuse_options({"mapping", "xdrop", "scoring", "ends", "skip", "bridge"}, "with --inputs")
        asked = click.get_current_context().get_parameter_source("min_agreement") is ParameterSource.COMMANDLINE
        report = _on_inputs(setup, inputs, max_error, min_agreement if asked else 0.0)
    elif target and not inputs:
        refuse_options({"calibration", "steps", "max_error"}, "without --inputs")
        if xdrop is not None and not mapping:
            raise InputError("--xdrop applies only to mapping. Add --map, or drop it.")
        method = Method(skip, bridge, free_ends=ends == "free")
        if not mapping:
            method.check(scoring)
            report = _on_pairs(setup, target, query, scoring, method, min_agreement)
        elif method != Method():
            raise InputError("--ends, --no-skip and --no-bridge change only global alignment. Drop them, or --map.")
        elif query is None or target == query == "-":
            raise InputError("--map takes two files: the reference, and then the reads.")
        else:
            report = _on_reads(setup, target, query, scoring, DEFAULT_XDROP if xdrop is None else xdrop, min_agreement)
    else:
        raise click.UsageError("Give either sequences, as TARGET [QUERY], or a model's inputs, as --inputs X.npy.")
    click.echo(json.dumps(report.as_json(), indent=2) if as_json else report.as_text())
    if not report.passed:
        raise SystemExit(1)


def _on_pairs(
    setup: _Setup, targets: str, queries: str | None, scoring: Scoring, method: Method, min_agreement: float
) -> "Report":
    from ..verify import check

    pairs = islice(read_pairs(targets, queries), setup.limit)
    with setup.connect(setup.aligner()) as board, _progress(setup.limit, "pairs") as advance:
        return check.verify(board, pairs, scoring, min_agreement, advance, method)


def _on_reads(
    setup: _Setup, reference: str, reads: str, scoring: Scoring, xdrop: int, min_agreement: float
) -> "Report":
    from ..verify import check

    check_settings(scoring, xdrop)
    held = held_reference.read(reference, setup.board)
    with setup.connect(setup.aligner(), held) as board, _progress(setup.limit, "reads") as advance:
        records = islice(SequenceFile(reads), setup.limit)
        return check.verify_mapping(board, records, scoring, xdrop, min_agreement, advance)


def _on_inputs(setup: _Setup, path: Path, max_error: float, min_agreement: float) -> "LayerReport":
    from edgealign_codegen.readers.arrays import load_array

    from ..verify import layers

    inputs = load_array(path)
    model = models.load_any(*setup.choice, inputs=path)
    inputs = inputs[: setup.limit] if inputs.ndim else inputs
    try:
        layers.check_inputs(model.graph, inputs)  # Before a twin is built.
    except InputError as error:
        raise InputError(f"{path}: {error}") from None
    with setup.connect(model) as board, _progress(len(inputs), "inputs") as advance:
        return layers.verify_layers(board, inputs, max_error, min_agreement, advance)


@contextmanager
def _progress(total: int | None, unit: str) -> Iterator[Callable[[], object]]:
    from tqdm import tqdm

    with tqdm(total=total, unit=f" {unit}", disable=None, leave=False) as bar:
        yield bar.update
