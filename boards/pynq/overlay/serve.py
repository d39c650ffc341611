"""Loads the overlay beside this file, and runs edgealign's firmware on it over standard input and output.

`edgealign --board pynq` starts this with PYNQ's own Python, which is 3.10. Once the accelerator is mapped, all that
runs is C: the walker, and a driver that reaches the registers through the mapping's address.
"""

import ctypes
import fcntl
import hashlib
import json
import os
import shlex
import signal
import subprocess
import sys
from pathlib import Path
from typing import Any

HERE = Path(__file__).resolve().parent
FPGA_MANAGER = Path("/sys/class/fpga_manager/fpga0")
FLAGS = ["-std=c99", "-O2", "-shared", "-fPIC", "-fno-semantic-interposition", "-DSERIAL_IN=STDIN_FILENO"]


def import_pynq() -> Any:
    try:
        import pynq
    except ImportError as error:
        sys.exit(f"{sys.executable} cannot import pynq ({error}), so this is not a PYNQ board.")
    if not pynq.Device.devices:
        sys.exit("pynq finds no FPGA, so this is not a PYNQ board.")
    return pynq


def build_firmware() -> Path:
    """The firmware as a library. It is compiled only when its sources change, since that is slow on a Zynq."""
    folder = HERE / "firmware"
    sources = sorted(folder.glob("*.[ch]"))
    command = [*shlex.split(os.environ.get("CC", "gcc")), *FLAGS]
    content = repr([command, *map(Path.read_bytes, sources)]).encode()
    library = folder / f"{hashlib.sha256(content).hexdigest()[:16]}.so"
    if not library.exists():
        draft = folder / "draft.so"
        c_files = [source for source in sources if source.suffix == ".c"]
        subprocess.run([*command, *c_files, "-o", draft], check=True)
        draft.rename(library)
    return library


def map_accelerator(pynq: Any) -> Any:
    overlay = pynq.Overlay(str(HERE / "edgealign.bit"))
    # The overlay's divisors assume Vivado's default PLL, and this finds them again for the board's.
    pynq.Clocks.fclk0_mhz = json.loads((HERE / "settings.json").read_text())["clock_hz"] / 1e6
    for name, block in overlay.ip_dict.items():
        if name.split("/")[0] == "accelerator":
            return pynq.MMIO(block["phys_addr"], block["addr_range"])
    sys.exit("edgealign.hwh describes no accelerator. Install the overlay again with `edgealign flash`.")


def main() -> None:
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    pynq = import_pynq()
    # A board has one fabric and one pynq package, however many overlays.
    with Path(pynq.__file__).open() as lock:
        try:
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
            firmware = ctypes.CDLL(str(build_firmware()))
            registers = map_accelerator(pynq)
        except BlockingIOError:
            sys.exit("Another edgealign is using the fabric. Wait for it to finish.")
        except (OSError, RuntimeError, subprocess.CalledProcessError) as error:
            sys.exit(f"{error}{' (PYNQ needs root.)' if os.geteuid() else ''}")
        ctypes.c_void_p.in_dll(firmware, "accelerator").value = registers.array.ctypes.data
        print(f"edgealign: ready on {'hardware' if FPGA_MANAGER.exists() else 'a simulation'}", file=sys.stderr)
        firmware.main()


if __name__ == "__main__":
    main()
