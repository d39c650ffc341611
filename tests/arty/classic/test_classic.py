"""Classic MicroBlaze. `make classic-test` runs these, and then hil_tests in QEMU."""

import struct
from dataclasses import replace

import pytest
from arty.probing import MEMORY_MAP, Probe, add_probes, ask, build_edited
from shipped_boards import arty
from twins import assert_dies_with_its_parent

from edgealign.boards import elf
from edgealign.boards.connect import connect
from edgealign.boards.microblaze import qemu
from edgealign.errors import InputError

BRI = 0xB800


@pytest.mark.parametrize("accelerated", [True, False])
def test_the_image_for_the_board_links_and_has_its_vectors(model, accelerated):
    image = elf.read(replace(arty, cpu="classic", accelerated=accelerated).build(model))
    assert (image.machine, image.address) == ("EM_MICROBLAZE", MEMORY_MAP["memory"].base)
    assert image.symbols["bss_end"].start <= sum(MEMORY_MAP["memory"])
    for vector, handler in (0x00, "on_start"), (0x08, "on_trap"), (0x10, "on_trap"), (0x20, "on_trap"):
        offset, opcode = struct.unpack_from("<hH", image.content, vector)
        assert (opcode, vector + offset) == (BRI, image.symbols[handler].start)
    with pytest.raises(InputError, match="which no twin has"):
        connect("arty", model, image=image.path)


def test_the_string_functions(model):
    image = build_edited(model, add_probes, "classic", memory_map=qemu.memory_map(MEMORY_MAP["memory"].bytes))
    with connect("arty", model, image=image) as board:
        assert ask(board, Probe.STRINGS)[0] == 0


def test_qemu_dies_with_its_parent(model, tmp_path):
    assert_dies_with_its_parent("arty", replace(arty, cpu="classic").build_for_twin(model), tmp_path)
