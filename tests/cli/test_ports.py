"""Several boards at once: native twins, each behind a pseudo-terminal of its own."""

import random
import threading
from contextlib import ExitStack

import pytest
from pairs import mutate, random_bases
from shipped_boards import native

from edgealign import Aligner, BoardError, InputError, models
from edgealign.boards.connect import Board


class Twins:
    def __init__(self, count):
        image = native.build(models.load("default"))
        self._held = [ExitStack() for _ in range(count)]
        self.ports = [held.enter_context(native.twin(image)).port for held in self._held]
        self.options = ["--board", "native", *(word for port in self.ports for word in ("--port", port))]

    def kill(self, port):
        self._held[self.ports.index(port)].close()


@pytest.fixture
def twins():
    started = Twins(3)
    yield started
    for port in started.ports:
        started.kill(port)


@pytest.fixture
def before_each_pair(monkeypatch):
    """Shows the port to a hook before the real work."""

    def install(hook):
        real = Board.align
        monkeypatch.setattr(Board, "align", lambda board, *job: (hook(board.channel.path), real(board, *job))[1])

    return install


def some_pairs(count):
    rng = random.Random(1)
    targets = [random_bases(rng, rng.choice([30, 3000])) for _ in range(count)]
    return targets, [mutate(rng, target, 0.1) for target in targets]


@pytest.mark.parametrize("through", ["command", "python"])
def test_the_boards_work_at_once_and_keep_the_order(align, twins, before_each_pair, through):
    pairs, together, seen = some_pairs(20), threading.Barrier(3), set()

    def meet_once(port):
        if port not in seen:
            seen.add(port)
            together.wait(30)

    before_each_pair(meet_once)
    if through == "command":
        run = align(*pairs, options=twins.options)
        assert run.rows == align(*pairs).rows
        assert run.err.count("simulated") == 3
    else:
        pairs = list(zip(*pairs, strict=True))
        with Aligner(board="native", port=twins.ports) as aligner:
            assert aligner.align_many(pairs) == Aligner().align_many(pairs)
    assert seen == set(twins.ports)


def test_dead_boards_hand_their_work_to_the_last(align, twins, before_each_pair, caplog):
    pairs = some_pairs(20)
    before_each_pair(lambda port: port == twins.ports[1] or twins.kill(port))
    assert align(*pairs, options=twins.options).rows == align(*pairs).rows
    assert sorted(message.split(": ")[1] for message in caplog.messages) == sorted(twins.ports[::2])
    assert caplog.messages[1].endswith("Carrying on with 1 of 3 boards.")


def test_the_run_fails_when_no_board_is_left(align, twins, before_each_pair, tmp_path):
    before_each_pair(twins.kill)
    run = align(*some_pairs(20), options=[*twins.options, "-o", "out.paf"])
    assert run.code == 1
    assert "all 3 boards have failed" in run.err.splitlines()[-1]
    assert not (tmp_path / "out.paf").exists()


def test_a_missing_board_is_a_warning_on_standard_error(spawn, twins):
    process = spawn("-", "--board", "native", "--port", "gone", "--port", twins.ports[0], text=True)
    out, err = process.communicate(">t\nGATTACA\n>q\nGATTACA\n")
    assert (process.returncode, "cg:Z:7=" in out) == (0, True)
    assert err.startswith("Warning: gone: there is no such port")


def test_bad_input_costs_no_board(twins, caplog):
    with Aligner(board="native", port=twins.ports) as aligner:
        for _ in range(4):
            with pytest.raises(InputError):
                aligner.align("GAT", "G*T")
        assert aligner.align("GAT", "GAT").cigar == "3="
    with pytest.raises(BoardError, match="has been closed"):
        aligner.align("A", "A")
    assert caplog.messages == []


def test_unusable_lists_of_ports(tmp_path):
    (tmp_path / "alias").symlink_to("port")
    with pytest.raises(InputError, match="given twice"):
        Aligner(board="native", port=["port", tmp_path / "alias"])
    with pytest.raises(InputError, match="empty"):
        Aligner(board="native", port=[])
    with pytest.raises(BoardError, match="all 2 boards have failed"):
        Aligner(board="native", port=["gone", "also_gone"])
