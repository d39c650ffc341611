"""Fixtures for tests that talk to the `native` board. A folder's conftest.py imports them all."""

from dataclasses import replace

import pytest
from hil_reference import records
from link.fuzz import SANITIZERS
from shipped_boards import native

from edgealign import Aligner, models
from edgealign.boards.connect import connect
from edgealign.reference import Reference


@pytest.fixture(scope="session")
def model():
    return models.load("default")


@pytest.fixture(scope="session")
def host():
    return Aligner()


@pytest.fixture(scope="session")
def genome():
    return records()


@pytest.fixture(scope="session")
def reference(genome):
    return Reference(genome.items())


@pytest.fixture(scope="session")
def image(model, reference):
    """The firmware, built to stop at the first memory fault or undefined operation."""
    return replace(native, flags=SANITIZERS).build(model, reference)


@pytest.fixture
def port(image):
    with native.twin(image) as twin:
        yield twin.port


@pytest.fixture
def board(model, port, reference):
    with connect("native", model, port, reference=reference) as connected:
        yield connected
