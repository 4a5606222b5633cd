"""Random robots, disguises and physical edits. None of it knows how the matcher works."""
