"""Which of the walker's steps are on."""

from typing import NamedTuple


class Method(NamedTuple):
    skip: bool = True
    """Matches are skipped. Otherwise the network is asked at every base."""
    bridge: bool = True
    """A lost walk is bridged. Otherwise the strand is not tested either, and what is left at the end is one gap."""
    strand: bool = True
    """A lost walk tests the query's other strand."""
    network: bool = True
    """Otherwise the bridge's band aligns the whole pair on its forward strand, as a baseline."""

    @property
    def without(self) -> int:
        """The EA_NO_ flags of core/ea_types.h."""
        return (not self.strand) | (not self.skip) << 1 | (not self.bridge) << 2 | (not self.network) << 3


DEFAULT_METHOD = Method()
