"""No board is attached to a test machine, so these go as far as the USB cable."""

import re
import subprocess

import pytest
from click.testing import CliRunner
from serial.tools.list_ports_common import ListPortInfo

from edgealign.boards import cortex_m, tools
from edgealign.cli import main
from edgealign.errors import BoardError

ODD_SERIAL = "0670 [exit 0] $x {"


def attach(monkeypatch, *serial_numbers):
    ports = [ListPortInfo(f"/dev/ttyACM{index}") for index in range(len(serial_numbers))]
    for port, serial_number in zip(ports, serial_numbers, strict=True):
        port.vid, port.pid, port.serial_number = 0x0483, 0x374B, serial_number
    monkeypatch.setattr("serial.tools.list_ports.comports", lambda: [ListPortInfo("/dev/ttyS0"), *ports])


@pytest.mark.parametrize(
    ("serial_numbers", "options", "message"),
    [
        ([], [], "no STM32F746G-DISCO is attached"),
        (["A", "B"], [], "several boards are attached: /dev/ttyACM0, /dev/ttyACM1"),
        (["A"], ["--port", "/dev/ttyS0"], "is not the port of an attached"),
        ([None, "B"], ["--port", "/dev/ttyACM0"], "no serial number"),
    ],
)
def test_nothing_is_flashed_unless_the_board_is_certain(monkeypatch, serial_numbers, options, message):
    attach(monkeypatch, *serial_numbers)
    monkeypatch.setattr(cortex_m, "program", lambda *_: pytest.fail("it flashed"))
    result = CliRunner().invoke(main, ["flash", "stm32", *options])
    assert result.exit_code == 1
    assert message in result.output


def test_the_twins_image_goes_to_the_chosen_board(monkeypatch, image):
    attach(monkeypatch, "A", "B")
    flashed = []
    monkeypatch.setattr(cortex_m, "program", lambda *arguments: flashed.append(arguments))
    assert CliRunner().invoke(main, ["flash", "stm32", "--port", "/dev/ttyACM1"]).exit_code == 0
    assert flashed == [(image, "B")]


def test_openocd_reads_the_script_and_finds_no_such_st_link(image):
    with pytest.raises(BoardError, match="open failed") as failure:
        cortex_m.program(image, ODD_SERIAL)
    assert "Listening" not in str(failure.value)


@pytest.mark.parametrize(
    ("idcode", "kilobytes", "outcome"),
    [
        (0x1001_6449, 1024, "would program firmware.elf verify reset exit"),
        (0x1001_6451, 2048, "wrong chip: its device id is 0x451"),
        (0x1001_6449, 64, "wrong chip: it has 64 KB"),
    ],
)
def test_the_script_checks_the_chip_first(image, idcode, kilobytes, outcome):
    """OpenOCD's own Tcl runs the script, with stand-ins for the commands that would reach a board."""
    stand_ins = f"""
        proc init {{}} {{
            echo "would attach with [reset_config]"
            proc reset {{mode}} {{ echo "would reset and $mode" }}
            proc read_memory {{address bits count}} {{
                echo "would read"
                dict get {{0xE0042000/32 {idcode:#x} 0x1FF0F442/16 {kilobytes:#x}}} $address/$bits
            }}
        }}
        proc program {{args}} {{ echo "would program $args"; shutdown }}
    """
    command = [tools.require("openocd"), "-c", stand_ins, "-f", "flash.cfg"]
    done = subprocess.run(command, cwd=image.parent, capture_output=True, text=True, timeout=60)
    assert outcome in done.stderr
    assert (done.returncode == 0) == ("would program" in done.stderr) == outcome.startswith("would")
    assert re.search(r"attach with srst_only .*connect_assert_srst\s+would reset and halt\s+would read", done.stderr)
    assert ("would reset and run" in done.stderr) == outcome.startswith("wrong")
