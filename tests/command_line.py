"""Runs `edgealign` in this process."""

from click.testing import CliRunner

from edgealign.cli import main


def run(*arguments):
    """An exception that would reach the user as a traceback fails the test."""
    return CliRunner().invoke(main, list(map(str, arguments)), catch_exceptions=False)
