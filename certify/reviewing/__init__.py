"""What a model repository runs: changes against git history, accepted differences, and lint."""
