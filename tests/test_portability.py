"""Help, `generate` and `compile` import no module that only POSIX systems have."""

import subprocess
import sys

# Other people's libraries may try such a module and do without it, so only our own imports are refused.
# pyserial counts as one, since here it imports termios.
REFUSING = """
import builtins, signal, sys

POSIX = {"fcntl", "grp", "pty", "pwd", "resource", "syslog", "termios", "tty"}
usual = builtins.__import__

def refusing(name, globals=None, *others, **keywords):
    ours = (globals or {}).get("__name__", "").startswith("edgealign")
    if ours and (name in POSIX or name.partition(".")[0] == "serial"):
        raise SystemExit(f"{globals['__name__']} imports {name}")
    return usual(name, globals, *others, **keywords)

builtins.__import__ = refusing
del signal.SIGHUP, signal.SIGPIPE
"""


def run(program, folder):
    return subprocess.run([sys.executable, "-c", REFUSING + program], cwd=folder, capture_output=True, text=True)


def test_help_generate_and_compile(tmp_path):
    program = """
import click, edgealign, edgealign.cli, edgealign.models

main = edgealign.cli.main
commands = [[], *([name] for name in main.list_commands(click.Context(main)))]
for arguments in [*([*words, "--help"] for words in commands), "generate small --emit c,verilog -o out".split()]:
    main(arguments, standalone_mode=False)
print(edgealign.compile(edgealign.models.ModelFile("small").keras_model).graph.input_shape)
"""
    done = run(program, tmp_path)
    assert (done.returncode, done.stdout.splitlines()[-1:]) == (0, ["(17, 32, 1)"]), done.stderr
    assert (tmp_path / "out" / "ea_model.c").is_file()


def test_a_planted_import_is_caught(tmp_path):
    (tmp_path / "edgealign_planted.py").write_text("import termios")
    assert "edgealign_planted imports termios" in run("import edgealign_planted", tmp_path).stderr
