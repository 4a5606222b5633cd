"""Write new physical values into an MJCF, in its own style."""
