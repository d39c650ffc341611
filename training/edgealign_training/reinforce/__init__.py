"""Reinforcement learning: the environment, and Dueling Double DQN."""
