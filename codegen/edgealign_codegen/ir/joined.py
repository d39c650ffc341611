"""The one input or output of a graph whose model has several."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from . import Array, DType, Tensor


@dataclass(frozen=True)
class JoinedTensor(Tensor):
    """Several tensors end to end. In int8 each member of an input has its own scale; those of an output share one."""

    members: tuple[Tensor, ...] = ()
    names: tuple[str, ...] = ()
    keyed: bool = False  # Keras holds them in a dict.

    @classmethod
    def of(cls, shapes: Sequence[tuple[int, ...]], names: Sequence[str], keyed: bool) -> "JoinedTensor":
        members = tuple(map(Tensor, shapes))
        return cls((sum(member.size for member in members),), members=members, names=tuple(names), keyed=keyed)

    @property
    def parts(self) -> tuple[Tensor, ...]:
        return self.members

    def arranged(self, values: Array) -> Sequence[Array] | Mapping[str, Array]:
        return dict(zip(self.names, self.split(values), strict=True)) if self.keyed else self.split(values)

    def real(self, values: Array) -> Array:
        if self.dtype is not DType.UINT8:
            return super().real(values)
        return join([part.real(each) for part, each in zip(self.members, self.split(values), strict=True)])

    def rounded(self, values: Array) -> Array:
        return join([part.rounded(each) for part, each in zip(self.members, self.split(values), strict=True)])


def join(batches: Sequence[Array]) -> Array:
    """Batches of equal length as one, with a row for each input."""
    return np.hstack([batch.reshape(len(batch), np.prod(batch.shape[1:], dtype=int)) for batch in batches])
