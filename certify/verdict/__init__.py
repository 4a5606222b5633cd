"""From two loaded descriptions to a verdict, its findings and its certificate."""
