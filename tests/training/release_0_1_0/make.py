"""Makes runs.tar.xz: run it with release 0.1.0 installed. Each command is stopped once it has saved a checkpoint."""

import contextlib
import shutil
import tempfile
from pathlib import Path

import numpy as np

ARCHIVE = Path(__file__).absolute().with_name("runs.tar.xz")
_SEARCH = "--trials 2 --trial-rounds 1 --rounds 1 --states 1024"
_DOTPLOT = "--network dotplot --window 3"
# By the name of its output: the command, and how many rounds it records before it is stopped.
RUNS = {
    "train": ("train --rounds 2 --states 1024 --longest-gap 1 --patterns 4 --features 2 --hidden 8", 1),
    "dotplots": (f"distill --teacher start.keras --operations 2500 {_SEARCH}", 3),
    "images": (f"distill --family image --operations 20000 --scoring 1,4,6,1 {_SEARCH}", 3),
    "dqn": (f"train dqn {_DOTPLOT} --steps 12801", 1),
    "maml": (f"train maml {_DOTPLOT} --steps 64", 1),
    "exact": ("finetune pairs.fa --model start.keras --steps 12801", 1),
    "rewards": ("finetune pairs.fa --model floats.keras --method dqn --steps 64", 1),
    "labeller": ("train labeller loops.tsv --classes kind --units 4 --rounds 2", 1),
}


def main():
    from edgealign.cli import main as edgealign
    from edgealign_training.runs import Run
    from edgealign_training.simulator import Profile, simulate_pair

    rng, record, rounds_left = np.random.default_rng(0), Run.record, []
    pairs = [simulate_pair(rng, 300, Profile(0.05, 0.04, longest_indel=1)) for _ in range(10)]
    Path("pairs.fa").write_text("".join(f">t\n{target}\n>q\n{query}\n" for target, query in pairs))
    loops = ["".join(rng.choice(list("GPA"), 6)) for _ in range(16)]
    Path("loops.tsv").write_text("sequence\tkind\n" + "".join(f"{loop}\t{loop[0]}\n" for loop in loops))
    edgealign([*RUNS["train"][0].split(), "-o", "start.keras"], standalone_mode=False)
    edgealign([*RUNS["maml"][0].split(), "-o", "floats.keras"], standalone_mode=False)

    def record_and_stop(*arguments, **figures):
        record(*arguments, **figures)
        if not rounds_left.pop():
            raise SystemExit

    Run.record = record_and_stop
    for name, (command, rounds) in RUNS.items():
        rounds_left[:] = range(rounds)
        with contextlib.suppress(SystemExit):
            edgealign([*command.split(), "-o", f"{name}.keras"], standalone_mode=False)
    shutil.make_archive(str(ARCHIVE).removesuffix(".tar.xz"), "xztar", owner="root", group="root")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
        main()
