"""Find a witness, or the nearest thing to one. Nothing here is trusted."""
