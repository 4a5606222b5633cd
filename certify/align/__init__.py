"""Find an `Alignment`. Nothing here is trusted: the kernel judges whatever it returns.

`match.py` is the way in. `exact.py` finds every map that holds; where none does, `nearest.py` finds
the map that explains the difference best.
"""
