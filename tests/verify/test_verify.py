import json
import random
from dataclasses import replace

import numpy as np
import pytest
from click.testing import CliRunner
from core.test_image import network as image_network
from link.corrupt import with_last_layer, with_one_wrong_weight
from pairs import mutate, random_bases
from shipped_boards import native

from edgealign import models, stepping
from edgealign.boards.connect import connect
from edgealign.cli import main
from edgealign.engine.families import Image
from edgealign.engine.letters import reverse_complement
from edgealign.formats import Record
from edgealign.link import frames
from edgealign.models.aligners import aligner_graph
from edgealign.reference import Reference
from edgealign.resources import c_sources
from edgealign.verify.check import verify, verify_mapping
from edgealign_codegen.readers.keras.loading import load_keras
from edgealign_codegen.runtime import CompiledModel


def make_pair(seed):
    rng = random.Random(seed)
    target = random_bases(rng, 800)
    query = mutate(rng, target if seed else reverse_complement(target), 0.15)
    return Record(f"target{seed}", target), Record(f"query{seed}", query)


PAIRS = [make_pair(seed) for seed in range(6)]


def report_of(model, firmware=None, pairs=PAIRS, **options):
    with connect("native", model, image=native.build(firmware or model)) as board:
        return verify(board, pairs, **options)


def saved(network, folder, precision):
    network.save(folder / "changed.keras")
    return models.load(folder / "changed.keras", precision)


def test_good_firmware_passes_in_batches_of_any_size(model, monkeypatch):
    whole = report_of(model)
    monkeypatch.setattr("edgealign.verify.check._BATCH_PAIRS", 4)
    split = report_of(model)
    assert whole.passed
    assert (split.passed, split.pairs, split.agreement) == (True, len(PAIRS), whole.agreement)


def test_a_run_that_never_calls_the_network_says_so(model):
    target, _ = PAIRS[1]
    assert "network never ran" in report_of(model, pairs=[(target, target)]).as_text()
    assert "network never ran" not in report_of(model, pairs=PAIRS[:1]).as_text()


def test_an_empty_pair_or_reads_that_all_miss_are_no_pass(model):
    rng = random.Random(0)
    reference = Reference([("chromosome", random_bases(rng, 2000))])
    with connect("native", model, reference=reference) as board:
        missing = verify_mapping(board, [Record("read", random_bases(rng, 300))])
    for report in missing, report_of(model, pairs=[(Record("target", ""), Record("query", ""))]):
        assert report.as_text().endswith("FAIL")
        assert "nothing was checked" in report.as_text()


def test_no_pairs_is_no_pass(model):
    assert not report_of(model, pairs=[]).passed


def test_the_step_shown_is_the_first_at_which_the_moves_differ(model):
    damaged = with_one_wrong_weight(model)
    report = report_of(model, damaged)
    assert not report.passed
    assert report.mismatched_pairs > 0

    step, moves = report.failure.step, []
    good = CompiledModel(aligner_graph(load_keras(model.path), "int8"))
    with connect("native", model, image=native.build(damaged)) as board:

        def policy(steps):
            moves.append((good.predict(steps.inputs).argmax(), np.argmax(board.infer(steps.packed.tobytes()))))
            return [moves[-1][0]]

        stepping.walk([tuple(record.sequence for record in PAIRS[report.failure.pair - 1])], policy)
    assert step.number == 1 + [wanted == given for wanted, given in moves].index(False)
    assert (step.expected_move, step.board_move) == moves[step.number - 1]
    matches = ["#" if a == b else "." for a, b in zip(step.target_window, step.query_window[:32], strict=False)]
    assert step.dotplot[12].startswith("".join(matches))


def test_damage_that_changes_no_move_still_fails(model):
    report = report_of(model, with_last_layer(model, lambda _, bias: np.add(bias, model.output_scale, out=bias)))
    assert (report.passed, report.mismatched_pairs, report.wrong_output_pairs) == (False, 0, len(PAIRS))
    assert report.failure.step.number == 1


def test_a_fault_outside_the_network_fails_and_is_not_blamed_on_it(model):
    server = c_sources("core")["ea_jobs.c"]
    forward_only = server.replace("    return move;", "    return EA_FORWARD;")
    assert forward_only != server
    report = report_of(model, replace(model, sources={**model.sources, "ea_jobs.c": forward_only}))
    assert (report.passed, report.failure.step) == (False, None)
    assert "suspect its walker" in report.as_text()


def test_a_model_quantised_after_training_is_held_to_the_host_and_to_an_agreement(model, tmp_path):
    network, rng = load_keras(model.path), np.random.default_rng(1)
    network.set_weights([weights * rng.uniform(0.98, 1.02, weights.shape) for weights in network.get_weights()])
    quantised = saved(network, tmp_path, "int8")

    report = report_of(quantised, pairs=map(make_pair, range(100)), min_agreement=0.5)
    assert (report.rule, report.passed) == ("quantised", True)
    assert report.agreement.differing > 0
    assert report.agreement.worst_margin >= report.agreement.mean_margin > 0
    assert "would have chosen otherwise" in report.as_text()
    assert not replace(report, min_agreement=1.0).passed
    assert "host int8" in report_of(quantised, with_one_wrong_weight(quantised), min_agreement=0.5).as_text()


def test_a_float_build_may_differ_on_near_ties_only(model, tmp_path):
    network = load_keras(model.path)
    kernel, bias = network.layers[-1].get_weights()
    kernel[:, 13], bias[13] = kernel[:, 11], bias[11]  # 1D always ties with 1I, which wins.
    network.layers[-1].set_weights([kernel, bias])
    tied = saved(network, tmp_path, "float32")
    assert report_of(tied).passed

    def nudged(amount):
        return report_of(tied, with_last_layer(tied, lambda _, bias: np.add.at(bias, 13, amount)))

    near, far = nudged(2e-5), nudged(0.5)
    assert (near.passed, near.near_tie_pairs > 0) == (True, True)
    assert not far.passed
    step = far.failure.step
    assert step.board_outputs[13] - step.keras_outputs[13] == pytest.approx(0.5, abs=1e-3)


@pytest.fixture
def files(tmp_path):
    for side, name in enumerate(["target.fa", "query.fa"]):
        (tmp_path / name).write_text("".join(f">{pair[side].name}\n{pair[side].sequence}\n" for pair in PAIRS))
    return [str(tmp_path / "target.fa"), str(tmp_path / "query.fa")]


def test_the_command_prints_json(files):
    result = CliRunner().invoke(main, ["verify", *files, "--board", "native", "--limit", "2", "--json"])
    report = json.loads(result.stdout)
    assert (result.exit_code, report["board"], report["simulated"], report["pairs"]) == (0, "native", True, 2)
    assert report["bases"] == sum(len(query.sequence) for _, query in PAIRS[:2])
    assert report["mismatched_pairs"] == 0 < report["cycles"]


def test_a_failure_is_json_too(files, model):
    image = str(native.build(with_one_wrong_weight(model)))
    result = CliRunner().invoke(main, ["verify", *files, "--board", "native", "--firmware", image, "--json"])
    step = json.loads(result.stdout)["failure"]["step"]
    assert result.exit_code == 1
    assert step["keras_outputs"] == step["expected_outputs"] != step["board_outputs"]


@pytest.mark.slow
def test_a_failure_is_replayed_when_the_input_takes_several_frames(tmp_path):
    image_network(Image(100, 3)).save(tmp_path / "image.keras")
    model = models.load(tmp_path / "image.keras")
    assert model.family.input_bytes > frames.MAX_BODY
    pairs = [(Record("t", "GATTACAGATTACA"), Record("q", "GATTCAGATTAGA"))]
    report = report_of(model, with_last_layer(model, lambda kernel, _bias: np.negative(kernel, out=kernel)), pairs)
    assert (report.passed, report.failure.step.number) == (False, 1)
    assert report.failure.step.board_outputs != report.failure.step.expected_outputs
