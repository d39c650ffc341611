"""`build` and `verify --inputs`, with models that are not aligners'."""

import json
import shlex

import any_models
import numpy as np
import pytest
from any_models import keras, layers
from boards.stack import Stack, bytes_in
from command_line import run
from shipped_boards import arty, native, stm32

from edgealign import models
from edgealign.boards.connect import connect
from edgealign.errors import BoardError
from edgealign.verify.layers import verify_layers


@pytest.fixture(scope="module")
def files(tmp_path_factory):
    return any_models.convolutional(tmp_path_factory.mktemp("layers"))


@pytest.fixture
def verify(files):
    return lambda *more: run("verify", "--model", files[0], "--inputs", files[1], "--board", "native", *more)


def test_int8_calibrates_on_the_inputs_as_build_does_on_the_same_file(files, verify):
    built = native.build(models.load_any(files[0], calibration=files[1]))
    result = verify("--precision", "int8", "--firmware", built, "--limit", 2, "--json")
    report = json.loads(result.stdout)
    assert (result.exit_code, report["rule"], report["inputs"]) == (0, "quantised", 2)
    assert [layer["name"] for layer in report["layers"]] == ["first", "pool", "second", "last"]
    assert all(0.001 < layer["relative_error"] < 0.03 for layer in [report, *report["layers"]])
    assert sum(layer["cycles"] for layer in report["layers"]) == report["cycles"] > 0


def test_int8_that_loses_too_much_fails_and_the_table_shows_where(files, verify, tmp_path):
    np.save(tmp_path / "faint.npy", np.load(files[1]) / 4)
    result = verify("--calibration", tmp_path / "faint.npy")
    assert result.exit_code == 1
    assert "more than the 10.00% that --max-error allows" in result.stdout
    [first] = [line.split() for line in result.stdout.splitlines() if line.startswith("first")]
    assert float(first[4].rstrip("%")) > 20
    assert verify("--calibration", tmp_path / "faint.npy", "--max-error", 9).exit_code == 0
    np.save(tmp_path / "other.npy", np.random.default_rng(0).normal(0, 9, (20, 12, 20, 3)))
    disagreeing = verify(
        "--calibration",
        tmp_path / "faint.npy",
        "--inputs",
        tmp_path / "other.npy",
        "--max-error=9",
        "--min-agreement=0.9",
    )
    assert "that --min-agreement asks for" in disagreeing.stdout


@pytest.mark.parametrize(("precision", "name"), [("int8", "second"), ("float32", "first")])
def test_a_wrong_weight_is_blamed_on_its_layer_alone(files, verify, precision, name):
    model = any_models.with_a_wrong_weight(models.load_any(files[0], precision, inputs=files[1]), name)
    result = verify("--precision", precision, "--firmware", native.build(model))
    assert result.exit_code == 1
    assert [line.split()[0] for line in result.stdout.splitlines() if line.endswith("<- wrong")] == [name]
    assert f"Layer '{name}' is wrong on the board" in result.stdout


def test_a_conversion_that_is_wrong_on_board_and_host_alike_fails_against_keras(files):
    model = any_models.with_a_wrong_weight(models.load_any(files[0]), "first")
    with connect("native", model) as board:
        report = verify_layers(board, np.load(files[1]))
    assert not report.passed
    assert "the outputs differ from Keras's" in report.problem


def test_a_board_with_another_calibration_is_refused_with_the_command_that_flashes_it(files, tmp_path):
    np.save(tmp_path / "my inputs.npy", np.load(files[1]) / 4)
    other = models.load_any(files[0], calibration=tmp_path / "my inputs.npy")
    with pytest.raises(BoardError) as refusal:
        connect("native", other, image=native.build(models.load_any(files[0], calibration=files[1])))
    assert str(refusal.value).endswith(f"--precision int8 --calibration {shlex.quote(f'{tmp_path}/my inputs.npy')}")


def ruined(folder):
    """A model whose output is a small difference on a large offset, which a curve keeps in one range."""
    network = keras.Sequential([keras.Input((1,)), layers.Activation("softplus", name="curve"), layers.Dense(1)])
    return any_models.saved(folder, "ruined", network, np.random.default_rng(0).normal(1000, 0.1, (40, 1)))


def test_a_model_that_became_a_constant_is_refused_by_every_command(tmp_path):
    model, inputs = ruined(tmp_path)
    for command in ["generate", model], ["build", "native", "--model", model]:
        result = run(*command, "--calibration", inputs, "-o", tmp_path / "out")
        assert result.exit_code == 1
        assert "most is lost in the input. Use float32" in result.output
        assert not (tmp_path / "out").exists()
    result = run("verify", "--model", model, "--calibration", inputs, "--inputs", inputs, "--board", "native")
    assert (result.exit_code, result.stdout.split()[-1]) == (1, "FAIL")
    result = run("generate", model, "--calibration", inputs, "-o", tmp_path / "out", "--max-error", "inf")
    assert (result.exit_code, "of the outputs' spread" in result.stdout) == (0, True)


def test_channels_with_their_own_scales_and_an_outlier_pass_with_generates_figure(tmp_path):
    scales = np.array([1e-3, 1, 1e3])
    stack = [keras.Input((3,)), layers.Rescaling((1 / scales).tolist()), layers.Dense(8, "relu"), layers.Dense(2)]
    batch = np.random.default_rng(0).normal(size=(60, 3)) * scales
    batch[5, 1] = 500
    model, inputs = any_models.saved(tmp_path, "sensors", keras.Sequential(stack), batch)
    result = run("verify", "--model", model, "--precision", "int8", "--inputs", inputs, "--board", "native", "--json")
    report = json.loads(result.stdout)
    assert (result.exit_code, report["outliers"]) == (0, 1)
    assert report["relative_error"] == pytest.approx(
        models.load_any(model, calibration=inputs).accuracy.error, rel=0.01
    )
    assert all(layer["relative_error"] < 0.03 for layer in report["layers"])


def test_an_aligners_model_is_checked_on_inputs_too(tmp_path):
    np.save(tmp_path / "plots.npy", np.random.default_rng(0).random((5, 25, 32, 1)) < 0.3)
    result = run("verify", "--inputs", tmp_path / "plots.npy", "--board", "native", "--json")
    report = json.loads(result.stdout)
    assert (result.exit_code, report["rule"], report["largest_error"]) == (0, "exact", 0)


@pytest.mark.parametrize(
    ("inputs", "cause"),
    [
        (np.zeros((12, 20, 3)), "but the model takes (N, 12, 20, 3)"),
        (np.zeros((0, 12, 20, 3)), "is empty"),
        (np.float32(1), "is empty"),
        (np.full((1, 12, 20, 3), np.nan), "NaN or infinity"),
        (np.full((1, 12, 20, 3), 1e300), "NaN or infinity"),
        (np.full((1, 12, 20, 3), "a"), "not real numbers"),
        (np.array([{}]), "not a whole .npy file"),
    ],
)
def test_bad_inputs_are_refused(verify, inputs, cause, tmp_path):
    np.save(tmp_path / "bad.npy", inputs)
    result = verify("--inputs", tmp_path / "bad.npy")
    assert result.exit_code == 1
    assert "bad.npy" in result.output
    assert cause in result.output


@pytest.mark.parametrize(
    ("command", "cause"),
    [
        ("build stm32 --model {model} --precision int8", "Give --calibration X.npy"),
        ("build stm32 --model {model} --precision float32 --calibration {inputs}", "--calibration is for int8"),
        ("build stm32 --model {model} --reference examples/reference.fa", "cannot map reads"),
        ("build stm32 --calibration {inputs}", "calibrated on simulated reads"),
        ("verify --board native", "Give either sequences"),
        ("verify --board native examples/target.fa --inputs {inputs}", "Give either sequences"),
        ("verify --board native --inputs {inputs} --no-skip", "--no-skip does not apply with --inputs"),
        ("verify --board native examples/target.fa --max-error 1", "--max-error does not apply"),
    ],
)
def test_options_that_do_not_go_together_are_refused(files, command, cause):
    result = run(*(word.format(model=files[0], inputs=files[1]) for word in command.split()))
    assert result.exit_code != 0
    assert cause in result.output


def wide(folder, outputs):
    """Its input and output take 1,200 + 1,200 * `outputs` bytes."""
    network = keras.Sequential([keras.Input((300, 1)), layers.Dense(outputs)])
    return any_models.saved(folder, "wide", network, np.ones((1, 300, 1)))[0]


@pytest.mark.parametrize(("board", "left"), [("stm32", "RAM where 305,152"), ("arty", "memory where 235,520")])
def test_a_model_that_does_not_fit_is_refused_with_the_sizes(board, left, tmp_path):
    result = run("build", board, "--model", wide(tmp_path, 256), "-o", tmp_path / "out")
    assert result.exit_code == 1
    assert f"bytes of {left} are left" in result.output
    assert not (tmp_path / "out").exists()


@pytest.mark.slow
@pytest.mark.parametrize(("board", "outputs"), [("stm32", 253), ("arty", 192)])
def test_a_model_that_takes_nearly_all_of_its_budget_runs(board, outputs, tmp_path):
    path = wide(tmp_path, outputs)
    result = run("verify", "--model", path, "--inputs", path.with_suffix(".npy"), "--board", board, "--twin")
    assert result.exit_code == 0, result.output


def test_the_arty_uses_its_accelerator_if_it_can(files):
    assert arty.needs_processor(models.load_any(files[0], calibration=files[1])) is None
    assert "computes in integers" in arty.needs_processor(models.load_any(files[0]))


@pytest.mark.slow
@pytest.mark.parametrize("board", [stm32, arty])
def test_the_stack_holds_the_link_on_top_of_a_paused_model(board, tmp_path):
    stack = Stack(board.build(models.load_any(any_models.recurrent(tmp_path)[0], steps=6)))
    assert bytes_in(stack.deepest()) <= stack.reserved
