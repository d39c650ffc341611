"""Reads Keras models, and lowers their layers to the IR."""
