"""Faults that one description shows by itself."""
