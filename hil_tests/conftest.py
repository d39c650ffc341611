"""One suite for every board: pytest hil_tests --board NAME [--port PATH | --twin | --require-hardware].

With --cpu classic or --no-accelerator, it runs that build of the Arty's firmware on a twin.
"""

import importlib
from contextlib import ExitStack
from functools import partial

import pytest
from hil_reference import fasta, records

from edgealign import Aligner, models
from edgealign.boards import arty, description
from edgealign.boards.connect import choose_port, connect
from edgealign.errors import EdgeAlignError
from edgealign.formats import read_reference

RAN_ON = pytest.StashKey[str]()


def pytest_addoption(parser):
    group = parser.getgroup("edgealign")
    group.addoption("--board", default="native", choices=description.names(), help="The board to test.")
    group.addoption("--port", metavar="PATH", help="Its serial port. With it, the twin is never used.")
    group.addoption("--twin", action="store_true", help="Use the twin even if a board is attached.")
    group.addoption("--require-hardware", action="store_true", help="Fail rather than use the twin.")
    group.addoption("--cpu", default=arty.DEFAULT_CPU, choices=list(arty.COMPILERS), help="The Arty's soft processor.")
    group.addoption("--no-accelerator", action="store_true", help="Run the model on the Arty's processor.")


def pytest_terminal_summary(terminalreporter, config):
    terminalreporter.write_sep("=", config.stash.get(RAN_ON, "no board or twin was reached"))


@pytest.fixture(scope="session")
def model():
    return models.load("default")


@pytest.fixture(scope="session")
def host():
    return Aligner()


@pytest.fixture(scope="session")
def board_name(pytestconfig):
    return pytestconfig.option.board


def variant(options):
    return arty.variant(options.board, options.cpu, not options.no_accelerator)


@pytest.fixture(scope="session")
def build(pytestconfig, board_name):
    """Makes the image that the twin runs for a model."""
    if board_name == "pynq":
        pytest.skip("the PYNQ has no twin")
    if chosen := variant(pytestconfig.option):
        return partial(arty.build_for_twin, **chosen)
    return importlib.import_module(f"edgealign.boards.{board_name}").build


@pytest.fixture(scope="session")
def genome(pytestconfig):
    """Name to bases. A model that runs on the Arty's processor leaves less room."""
    return records(60_000 if variant(pytestconfig.option) else 100_000)


@pytest.fixture(scope="session")
def reference_file(genome, tmp_path_factory):
    path = tmp_path_factory.mktemp("reference") / "hil.fa"
    path.write_text(fasta(genome))
    return path


@pytest.fixture(scope="session")
def reference(reference_file):
    return read_reference(reference_file)[1]


@pytest.fixture(scope="session")
def port(request, board_name, model, reference):
    """Where the board or its twin waits, for tests to connect to in turn. A twin holds the reference."""
    options = request.config.option
    with ExitStack() as running:
        try:
            choices = options.port, options.twin or bool(variant(options)), options.require_hardware
            is_twin = board_name != "pynq" and choose_port(description.load(board_name), *choices) is None
            image = request.getfixturevalue("build")(model, reference=reference) if is_twin else None
            board = running.enter_context(
                connect(board_name, model, options.port, options.twin, options.require_hardware, image)
            )
        except EdgeAlignError as error:
            pytest.exit(str(error), returncode=1)
        request.config.stash[RAN_ON] = f"ran on {board.title}: {board.reality}"
        board.channel.close()
        yield board.channel.path


@pytest.fixture
def dut(board_name, model, port):
    with connect(board_name, model, port) as board:
        yield board
