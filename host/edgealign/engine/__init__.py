"""The one binding to the C in core/, and the batching of work for it."""
