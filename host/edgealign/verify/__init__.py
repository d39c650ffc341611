"""Checks what a board returns against Keras in float32."""

MIN_AGREEMENT = 0.99
"""The share of its decisions on which a model that was quantised after training must agree with Keras."""

TOLERANCE = 1e-4
"""Float results this close, absolutely plus relatively, may differ only by the order in which sums were added."""
