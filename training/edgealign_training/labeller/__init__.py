"""Training the labeller of antibody loops."""
