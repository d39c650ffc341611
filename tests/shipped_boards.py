"""The shipped boards, each as its kind's object."""

from edgealign.boards import catalog

arty, native, pynq, stm32 = map(catalog.load, ["arty", "native", "pynq", "stm32"])
