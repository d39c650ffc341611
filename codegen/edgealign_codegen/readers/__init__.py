"""Readers of model files, each of which lowers to the IR."""
