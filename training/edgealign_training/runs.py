"""What every trainer needs: a whole model file, a checkpoint, a progress bar and a learning curve."""

import csv
import io
import json
import tempfile
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from tqdm import tqdm

from edgealign import InputError
from edgealign.formats.output import open_output
from edgealign.formats.reading import PathName
from edgealign_codegen.readers.keras.loading import import_keras

from . import recipes

_CHECKPOINT_VERSION = 2


def warm_cosine(peak: float, steps: int, warm_share: float = 0.02, last_share: float = 0.005) -> Any:
    """A learning rate that climbs for `warm_share` of the steps, and then falls to `last_share` of its peak."""
    warm_up = max(int(steps * warm_share), 1)
    return import_keras().optimizers.schedules.CosineDecay(
        0.0, max(steps - warm_up, 1), alpha=last_share, warmup_target=peak, warmup_steps=warm_up
    )


@contextmanager
def model_output(path: Path, inputs: Iterable[PathName] = ()) -> Iterator[Callable[..., None]]:
    """Starts Keras, and gives a function that saves a model and then deletes the checkpoints of the runs given with it.

    A path that cannot be written fails now, not after the training.
    """
    if path.suffix != ".keras":
        raise InputError(f"{path}: a model's file name must end in .keras.")
    finished: list[Run] = []
    with open_output(path, inputs) as file, tempfile.TemporaryDirectory() as folder:
        import_keras()
        import tensorflow as tf

        # On one thread, sums run in one order. A program that has used TensorFlow already keeps its own threads.
        with suppress(RuntimeError):
            tf.config.threading.set_intra_op_parallelism_threads(1)

        def save(model: Any, *runs: Run) -> None:
            model.save(draft := Path(folder, "model.keras"))
            file.write(draft.read_bytes())
            finished.extend(runs)

        yield save
    for run in finished:
        run.checkpoint.unlink()


class Run:
    """A training run in rounds. Its checkpoint and learning curve lie beside `output`.

    Only a run with the same `recipe` may resume: dataclasses, tuples and plain values that hold all its options.
    """

    def __init__(self, output: Path, recipe: object, rounds: int) -> None:
        self.checkpoint, self.curve_file = output.with_suffix(".checkpoint.npz"), output.with_suffix(".curve.csv")
        self.curve: list[dict[str, float]] = []
        self._recipe, self._rounds = recipe, rounds

    def restore(self) -> list[NDArray[Any]]:
        """The arrays of the last round that was recorded: none, if there is no checkpoint."""
        if not self.checkpoint.exists():
            return []
        try:
            with np.load(self.checkpoint) as saved:
                version, text = int(saved.get("version", 1)), str(saved["recipe"])
                if version > _CHECKPOINT_VERSION:
                    raise ValueError("a later edgealign wrote it")
                if recipes.matches(recipes.from_version_1(text) if version == 1 else json.loads(text), self._recipe):
                    self.curve = json.loads(str(saved["curve"]))
                    return [saved[name] for name in saved if name.startswith("arr_")]
                cause = f"it is from a run with other options, {text}"
        except Exception as error:  # NumPy passes on whatever its zip, zlib and header code raise.
            cause = f"it cannot be read ({error})"
        raise InputError(f"{self.checkpoint}: {cause}. Delete it, or choose another output file.")

    def resume(self, model: Any, optimizer: Any) -> list[Any]:
        """Builds the optimizer, and gives the variables of both, with the values that were last recorded, if any."""
        optimizer.build(model.trainable_variables)
        variables = [*model.variables, *optimizer.variables]
        for variable, saved in zip(variables, self.restore(), strict=False):
            variable.assign(saved)
        return variables

    def remaining(self, seed: int) -> Iterator[tuple[int, np.random.Generator]]:
        """Each round still to do, under a progress bar: its number from 0, and a generator that is its own."""
        done = len(self.curve)
        for number in tqdm(range(done, self._rounds), initial=done, total=self._rounds, unit="round", disable=None):
            self._began = time.process_time()
            yield number, np.random.default_rng([seed, number])

    def record(self, arrays: Sequence[Any], **figures: float) -> None:
        """Ends a round: saves the arrays, and adds a row to the curve."""
        seconds = time.process_time() - self._began + (self.curve[-1]["cpu_seconds"] if self.curve else 0)
        figures = {name: value if isinstance(value, int) else round(float(value), 5) for name, value in figures.items()}
        self.curve.append({"round": len(self.curve) + 1, **figures, "cpu_seconds": round(seconds, 1)})
        with open_output(self.checkpoint) as file:
            recipe, curve = recipes.as_json(self._recipe), json.dumps(self.curve)
            np.savez(file, *map(np.asarray, arrays), version=_CHECKPOINT_VERSION, recipe=recipe, curve=curve)
        table = csv.DictWriter(text := io.StringIO(), self.curve[0], lineterminator="\n")
        table.writeheader()
        table.writerows(self.curve)
        with open_output(self.curve_file) as file:
            file.write(text.getvalue().encode())
        said = ", ".join(f"{name.replace('_', ' ')} {value:,}" for name, value in figures.items())
        tqdm.write(f"round {len(self.curve)} of {self._rounds}: {said}")
