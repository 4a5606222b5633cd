"""A repository's robots as git remembers them."""
