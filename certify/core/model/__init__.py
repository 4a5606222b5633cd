"""The typed, immutable model of a mechanism, and what can be read off one."""
