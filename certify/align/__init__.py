"""Find an `Alignment`. Nothing here is trusted: the kernel judges whatever it returns.

`match.py` is the way in. `exact.py` finds every map that holds; where none does, `nearest.py` finds
the map with the shortest story. `docs/search.md` explains both, and lists the modules.
"""
