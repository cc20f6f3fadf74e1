"""Agents that learn from batches of stored transitions: A2C, PPO, SAC and TD3."""
