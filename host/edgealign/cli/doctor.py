"""`edgealign doctor`."""

import os
import shutil
from typing import Any

import click

from ..boards import catalog, folders, tools, vivado
from ..errors import EdgeAlignError
from . import options
from .board_options import chosen_board

_STEPS = ("build", "twin", "flash")


@click.command(params=list(catalog.options("verify").values()))
@click.argument("names", nargs=-1, type=click.Choice(list(tools.TOOLS)), metavar="[TOOL]...")
@click.option("--install", is_flag=True, help="Install what is missing, with apt (through sudo) and from conda-forge.")
@click.option("--tests", is_flag=True, help="Include the tools that only edgealign's own tests need.")
@click.option("--quiet", is_flag=True, help="Say nothing if nothing is missing.")
@options.board_option(help="Deal only with this board's tools.")
@click.option(
    "--for", "steps", type=click.Choice(_STEPS), multiple=True, default=_STEPS, help="With --board, what they must do."
)
def doctor(
    names: tuple[str, ...], install: bool, tests: bool, quiet: bool, board: str | None, steps: list[str], **values: Any
) -> None:
    """List the tools and boards that are present, and what to install.

    Exits with 1 if a tool is missing. AMD's tools are optional, and are yours to install.
    """
    if board:
        programs = chosen_board(board, "verify", values).programs
        names = ("cc", *names, *(name for step in steps for name in programs.get(step, ())))
    else:
        options.refuse_options({"steps", *values}, "without --board")
    wanted = names or [
        name for name, tool in tools.TOOLS.items() if (tests or not tool.for_tests) and not tool.on_request
    ]
    if install:
        tools.install(name for name in wanted if not tools.find(name))
    found = {name: tools.find(name) for name in wanted}
    missing = [name for name, program in found.items() if not program]
    if quiet and not missing:
        return

    for name, program in found.items():
        tool = tools.TOOLS[name]
        _show("ok" if program else "MISSING", name, tool.purpose, program or tool.source)
    for name in () if names else vivado.COMMANDS:
        command = vivado.find(name)
        where = command[0] if command else "not on the PATH: see docs/fpga.md"
        _show("ok" if command else "optional", name, "builds bitstreams", where)
    for each in map(catalog.load, [board] if board else folders.shipped()):
        if each.usb_id:
            ports = ", ".join(_describe_port(port.device) for port in each.attached())
            _show("board", each.name, each.title, ports or f"not attached{': its twin is used' * each.has_twin}")

    if missing:
        which = missing if names else ["--tests"] * tests
        way_out = f"Run `{' '.join(['edgealign doctor --install', *which])}`."
        if not shutil.which("apt-get"):
            way_out = "This system has no apt: install its equivalents of the packages above."
        raise EdgeAlignError(f"missing: {', '.join(missing)}. {way_out}")


def _show(state: str, name: str, purpose: str, where: object) -> None:
    click.echo(f"{state:8} {name:24} {purpose:39} {where}")


def _describe_port(device: str) -> str:
    return device if os.access(device, os.R_OK | os.W_OK) else f"{device} (no permission: join the dialout group)"
