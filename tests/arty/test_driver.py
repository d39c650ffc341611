"""The firmware with the generated accelerator, on the twin."""

import random
import shutil
from dataclasses import replace

import pytest
from arty.probing import PAST_MEMORY, build_edited, noisy_pair
from shipped_boards import arty, native

from edgealign import Aligner
from edgealign.boards.connect import connect
from edgealign.errors import BoardError, InputError

# The last word of memory is unused and outlasts a restart, so it can make a fault happen once.
ONCE = f"(*(volatile uint32_t *){PAST_MEMORY - 4}u != 0)"
DISARM = f"(*(volatile uint32_t *){PAST_MEMORY - 4}u = 0)"


def with_reads_changed(model, statements):
    """The real accelerator, behind a bus on which C `statements` can change the `value` read at an `offset`."""

    def edit(files):
        bus = f"""
            #include <stdint.h>
            static uint32_t decisions;
            static uint32_t faulty_read(volatile uint32_t *base, uint32_t offset)
            {{
                uint32_t value = base[offset / 4];
                decisions += offset == EA_ACCEL_DECISION;
                {statements}
                return value;
            }}
            #define EA_ACCEL_READ faulty_read
            #define EA_ACCEL_WRITE(base, offset, value) ((base)[(offset) / 4] = (value))
            #define EA_ACCEL_POLLS 1000
        """
        files["accelerated.c"] = f'#include "ea_accel_registers.h"\n{bus}\n'.encode() + files["accelerated.c"]

    return build_edited(model, edit, accelerated=True)


def test_outputs_equal_the_integer_c(model):
    rng = random.Random(1)
    with connect("arty", model, twin=True) as board, connect("native", model, image=native.build(model)) as reference:
        size = board.greeting.input_bytes
        inputs = [bytes(size), b"\xff" * size, *(rng.randbytes(size) for _ in range(20))]
        assert list(map(board.infer, inputs)) == list(map(reference.infer, inputs))


def test_the_accelerator_is_several_times_faster_than_the_processor(model):
    cycles = []
    for accelerated in True, False:
        with connect("arty", model, image=replace(arty, accelerated=accelerated).build(model)) as board:
            board.align(*noisy_pair(500))
            cycles.append(board.cycles)
    assert 0 < 4 * cycles[0] < cycles[1]


@pytest.mark.parametrize(
    "fault",
    ["if (offset == EA_ACCEL_SIGNATURE) value ^= 1;", "if (offset == EA_ACCEL_CONTROL) value = 0;"],
    ids=["another model", "dead"],
)
def test_an_unusable_accelerator_is_reported_at_the_greeting(model, fault):
    with pytest.raises(BoardError, match=r"accelerator is dead, or holds another model.*edgealign flash arty"):
        connect("arty", model, image=with_reads_changed(model, fault))


@pytest.mark.parametrize(
    "fault",
    [
        f"static int dead; if (decisions == 9 && {ONCE}) dead = 1, {DISARM}; if (dead) value = 0;",
        f"if (decisions == 9 && {ONCE}) value = 1000, {DISARM};",
    ],
    ids=["it hangs", "its decision is out of range"],
)
def test_a_failure_in_mid_pair_restarts_the_board_and_the_pair(model, fault):
    pair = noisy_pair(500)
    with connect("arty", model, image=with_reads_changed(model, fault)) as board:
        first_greeting = board.greeting
        assert board.align(*pair) == Aligner().align(*pair)
        assert board.greeting is not first_greeting


def test_an_image_that_has_lost_its_accelerator_is_refused(model, tmp_path):
    with pytest.raises(InputError, match="whose Verilog is not in"):
        connect("arty", model, image=tmp_path / shutil.copy(arty.build(model), tmp_path))
