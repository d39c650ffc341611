"""The back end that writes a graph as a C library."""
