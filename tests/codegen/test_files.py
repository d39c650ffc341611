"""Model files of each format and age, with the outputs of the Keras that saved them. See the scripts in saved."""

import json
import random
import shutil
import tarfile
import zipfile
from pathlib import Path

import h5py
import keras
import numpy as np
import pytest
import tensorflow as tf
from codegen.random_models import recurrent
from codegen.targets import raw_outputs
from keras import layers

from edgealign.models.files import ModelFile, resolve
from edgealign_codegen.convert import convert
from edgealign_codegen.errors import InputError
from edgealign_codegen.readers.keras import hdf5
from edgealign_codegen.readers.keras.loading import load_keras

pytestmark = pytest.mark.filterwarnings("ignore:Layer .* was passed an input with a mask")

KERAS_2 = ["convolutions", "gates", "nested", "arithmetic", "residual"]
FILES = [
    "keras3.3/residual.keras",
    *(f"keras2.2/{name}.h5" for name in ("sequential", "nested", "arithmetic")),
    *(f"keras2/{name}{suffix}" for name in KERAS_2 for suffix in (".h5", ".keras", "")),
    *(f"keras3.15/{name}{suffix}" for name in ("stacked", "residual") for suffix in (".h5", ".keras")),
]


@pytest.fixture(scope="module")
def saved(tmp_path_factory):
    folder = tmp_path_factory.mktemp("saved")
    for packed in Path(__file__).with_name("saved").glob("*.tar.xz"):
        with tarfile.open(packed) as archive:
            archive.extractall(folder, filter="data")
    return folder


@pytest.fixture
def h5(saved, tmp_path):
    return Path(shutil.copy(saved / "keras2/convolutions.h5", tmp_path))


def edit_layers(path, change):
    with h5py.File(path, "r+") as file:
        config = json.loads(file.attrs["model_config"])
        change(config["config"]["layers"])
        file.attrs["model_config"] = json.dumps(config)


def assert_as_saved(model, expected):
    with np.load(expected) as arrays:
        np.testing.assert_allclose(model(arrays["x"]), arrays["y"], atol=1e-5)


@pytest.mark.parametrize("name", FILES)
def test_a_file_means_what_it_meant_to_the_keras_that_saved_it(name, saved):
    model, expected = load_keras(saved / name), (saved / name).with_suffix(".npz")
    assert_as_saved(model, expected)
    if "arithmetic" not in name:
        assert_as_saved(lambda x: raw_outputs(convert(model, "float32"), x), expected)


def test_a_rebuilt_model_is_stock_and_survives_saving(saved, tmp_path):
    load_keras(saved / "keras2/gates.h5").save(tmp_path / "m.keras")
    assert_as_saved(keras.saving.load_model(tmp_path / "m.keras"), saved / "keras2/gates.npz")


def test_a_masked_network_survives_a_h5_file_of_the_installed_keras(tmp_path):
    model, batch = recurrent(0)
    model.save(tmp_path / "m.h5")
    np.testing.assert_allclose(load_keras(tmp_path / "m.h5")(batch), model(batch), atol=1e-5)


@pytest.mark.parametrize("suffix", [".keras", ".h5"])
def test_tensorflows_activations_load_as_keras_own(suffix, tmp_path):
    functions = {tf.nn.relu: "relu", tf.nn.swish: "silu", tf.nn.gelu: "gelu", tf.nn.softmax: "softmax"}
    keras.Sequential([keras.Input((2,)), *(layers.Dense(2, f) for f in functions)]).save(tmp_path / f"m{suffix}")
    loaded = [layer.activation for layer in load_keras(tmp_path / f"m{suffix}").layers[-4:]]
    assert loaded == list(map(keras.activations.get, functions.values()))


@pytest.mark.parametrize("name", ["keras2/nested.h5", "keras2/nested.keras", "keras2/nested"])
def test_the_format_is_told_by_content(name, saved, tmp_path):
    (shutil.copy if "." in name else shutil.copytree)(saved / name, tmp_path / "run[1].bin")
    assert_as_saved(load_keras(tmp_path / "run[1].bin"), saved / "keras2/nested.npz")


@pytest.mark.parametrize(
    ("name", "layer", "change", "message"),
    [
        ("convolutions", 3, {"class_name": "Lambda"}, "Lambda.*could run code"),
        ("convolutions", 3, {"class_name": "QActivation"}, r'layer "leaky_re_lu" \(QActivation\)'),
        ("convolutions", 1, {"activation": "hard_swish"}, '"hard_swish", whose code is not in the file'),
        ("convolutions", 1, {"activation": {"class_name": "PReLU", "config": {"name": "p"}}}, "inside another layer"),
        ("convolutions", 1, {"filters": 4}, r"damaged.*\(2, 2, 2, 4\), but \(2, 2, 2, 3\) is stored"),
        ("convolutions", 1, {"filters": 10**10}, "damaged.*filters=10000000000"),
        ("gates", 2, {"activation": "hard_sigmoid"}, "hard_sigmoid to its state"),
        ("gates", 2, {"time_major": True}, "time_major=True"),
        ("arithmetic", 2, {"function": "io.read_file"}, r"\(tf.io.read_file\)"),
    ],
)
def test_what_cannot_be_honoured_is_refused(name, layer, change, message, saved, tmp_path):
    path = shutil.copy(saved / f"keras2/{name}.h5", tmp_path)
    edit_layers(path, lambda specs: (specs[layer] if "class_name" in change else specs[layer]["config"]).update(change))
    with pytest.raises(InputError, match=message):
        load_keras(path)


def test_a_mask_that_only_keras_3_would_carry_is_refused(saved, tmp_path):
    path = shutil.copy(saved / "keras2/gates.h5", tmp_path)
    edit_layers(path, lambda specs: specs.insert(2, {"class_name": "Rescaling", "config": {"name": "r", "scale": 2}}))
    with pytest.raises(InputError, match=r'layer "lstm".*masked differently by Keras 2'):
        load_keras(path)


@pytest.mark.parametrize("kind", ["link", "storage", "bomb"])
def test_hdf5_that_reaches_beyond_its_file_is_refused(kind, h5, tmp_path):
    (tmp_path / "other").write_bytes(bytes(16))
    with h5py.File(h5, "r+") as file:
        if kind == "link":
            file["model_weights/extra"] = h5py.ExternalLink(str(tmp_path / "other"), "/")
        elif kind == "storage":
            file.create_dataset("extra", (4,), "f4", external=[(str(tmp_path / "other"), 0, 16)])
        else:
            file.create_dataset("extra", (1 << 40,), "f4", chunks=(1024,))
    with pytest.raises(InputError, match="limit" if kind == "bomb" else '"[a-z_/]*extra".*other files'):
        load_keras(h5)


def test_damage_that_hangs_the_hdf5_library_is_refused(h5, monkeypatch):
    data = bytearray(h5.read_bytes())
    first = data.index(b"GCOL") + 16
    data[first : first + 16] = bytes(16)  # The library never steps past a heap object of no size.
    h5.write_bytes(data)
    monkeypatch.setattr(hdf5, "_SECONDS", 0.2)
    with pytest.raises(InputError, match=r"damaged.*HDF5"):
        load_keras(h5)


def test_a_sequential_saved_as_a_bare_list_of_layers_loads(saved, tmp_path):
    path = shutil.copy(saved / "keras2.2/sequential.h5", tmp_path)
    with h5py.File(path, "r+") as file:
        specs = json.loads(file.attrs["model_config"])["config"]["layers"]
        del specs[1]["config"]["reset_after"]  # Older releases lack this too.
        file.attrs["model_config"] = json.dumps({"class_name": "Sequential", "config": specs})
    assert_as_saved(load_keras(path), saved / "keras2.2/sequential.npz")


def test_a_zip_bomb_is_not_unpacked(tmp_path):
    with zipfile.ZipFile(tmp_path / "m.keras", "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        archive.writestr("config.json", bytes(70_000_000))
    with pytest.raises(InputError, match="would unpack to 70,000,000 bytes"):
        load_keras(tmp_path / "m.keras")


def test_a_refusal_names_the_true_cause(saved, h5, tmp_path):
    load_keras(h5).save_weights(tmp_path / "m.weights.h5")
    (tmp_path / "cut.h5").write_bytes(h5.read_bytes()[:5000])
    (tmp_path / "empty.h5").touch()
    (tmp_path / "pointer.h5").write_text("version https://git-lfs.github.com/spec/v1\n")
    h5py.File(tmp_path / "data.h5", "w").close()
    tf.saved_model.save(tf.Module(), str(tmp_path / "exported"))
    shutil.copytree(saved / "keras2/nested", tmp_path / "bare", ignore=shutil.ignore_patterns("variables"))
    for name, message in {
        "m.weights.h5": "only weights",
        "cut.h5": "damaged.*truncated",
        "empty.h5": "it is empty",
        "pointer.h5": "Git LFS pointer",
        "data.h5": "holds no Keras model",
        "exported": "no Keras layers",
        "bare": "no variables/variables.index",
    }.items():
        with pytest.raises(InputError, match=f"{name}: .*{message}"):
            load_keras(tmp_path / name)


@pytest.mark.parametrize(
    "name",
    ["nested.h5", "nested.keras", "nested/keras_metadata.pb", "nested/variables/variables.index"],
)
def test_damaged_bytes_give_a_model_or_a_refusal(name, saved, tmp_path):
    folder, rng, refused = Path(shutil.copytree(saved / "keras2", tmp_path / "copy")), random.Random(0), 0
    whole, trials = (folder / name).read_bytes(), 5 if name.endswith(".h5") else 30  # Each .h5 starts a process.
    for trial in range(trials):
        data = bytearray(whole if trial % 5 else whole[: rng.randrange(1, len(whole))])
        for _ in range(8):
            data[rng.randrange(len(data))] = rng.randrange(256)
        (folder / name).write_bytes(data)
        try:
            load_keras(folder / Path(name).parts[0])
        except InputError:
            refused += 1
    assert refused >= trials / 5


def test_the_cache_follows_a_saved_models_weights(saved, tmp_path):
    folder = Path(shutil.copytree(saved / "keras2/nested", tmp_path / "model"))
    assert resolve(folder / "saved_model.pb") == folder
    ModelFile(folder)
    again = ModelFile(folder)
    assert "keras_model" not in vars(again)
    weights = next(folder.glob("variables/*.data-*"))
    weights.write_bytes(bytes(weights.stat().st_size))
    with pytest.raises(InputError, match=r"damaged.*variables"):
        ModelFile(folder)
