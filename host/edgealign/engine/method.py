"""Which of the walker's steps are on."""

from typing import NamedTuple

from ..errors import InputError
from ..scoring import Scoring

ENDS = ("charged", "free")


class Method(NamedTuple):
    skip: bool = True
    """Matches are skipped. Otherwise the network is asked at every base."""
    bridge: bool = True
    """Dynamic programming repairs the walk. Otherwise the strand is not tested, and the last rest is one gap."""
    strand: bool = True
    """A poor result is compared with the query's other strand."""
    network: bool = True
    """Otherwise the bridge's band aligns the whole pair on its forward strand, as a baseline."""
    free_ends: bool = False
    """A gap at either end is chosen as if it cost nothing. `free_ends.aligned` then takes it out of the result."""

    @property
    def without(self) -> int:
        """The EA_NO_ flags of core/align/bases/ea_types.h."""
        off = not self.strand, not self.skip, not self.bridge, not self.network, self.free_ends
        return sum(flag << bit for bit, flag in enumerate(off))

    def check(self, scoring: Scoring) -> None:
        """Refuses steps that cannot work together, or with this scoring."""
        if self.free_ends and not (self.bridge and self.strand):
            raise InputError("free ends need the bridge and the usual start. Drop --no-bridge and --start, or --ends.")
        if self.free_ends and not scoring.match:
            raise InputError("free ends need a scoring in which a match scores above 0, or aligning nothing is best.")


DEFAULT_METHOD = Method()
