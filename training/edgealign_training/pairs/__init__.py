"""Pairs to train on, and their exact solutions."""
