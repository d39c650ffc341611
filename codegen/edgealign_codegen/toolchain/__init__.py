"""The C compiler of this computer, and the cache of what is built."""
