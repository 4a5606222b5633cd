"""Answers as values, and as text for a terminal or a browser."""
