"""The aligners' networks, in the forms in which they are trained and saved."""
