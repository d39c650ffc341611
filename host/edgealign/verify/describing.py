"""Says in words where a board's result parts from the expected one."""

from itertools import zip_longest

from edgealign.alignment import Alignment
from edgealign.mapping import Mapping


def describe_results(expected: Alignment, given: Alignment) -> str:
    if expected == given:
        return "its action list is right, but the network's outputs were not"
    if expected.strand == given.strand and (wanted := expected.actions) != (got := given.actions):
        at = next(at for at, (left, right) in enumerate(zip_longest(wanted, got)) if left != right)
        return f"from action {at + 1:,}, expected {wanted[at : at + 20]} but the board gave {got[at : at + 20]}"
    field = next(name for name in ("strand", *expected._fields) if getattr(expected, name) != getattr(given, name))
    return f"expected {field} {getattr(expected, field)!s:.60} but the board gave {getattr(given, field)!s:.60}"


def describe_mappings(expected: list[Mapping], given: list[Mapping]) -> str:
    if expected == given:
        return "its records are right, but the seeds that were tried or the network's outputs were not"
    number, wanted, got = next(
        (number, *both) for number, both in enumerate(zip_longest(expected, given), 1) if both[0] != both[1]
    )
    if wanted is None or got is None or _name(wanted) != _name(got):
        return f"as record {number}, expected {_name(wanted)} but the board gave {_name(got)}"
    return f"in record {number}, {describe_results(wanted.alignment, got.alignment)}"


def _name(mapping: Mapping | None) -> str:
    if mapping is None:
        return "none"
    return (
        f"bases {mapping.query_start + 1}-{mapping.query_end} at {mapping.target}:{mapping.target_start + 1}-"
        f"{mapping.target_end} ({mapping.strand}, {mapping.kind}, quality {mapping.quality})"
    )
