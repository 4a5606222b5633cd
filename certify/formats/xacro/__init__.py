"""Files that xacro writes. Expanding one runs its code, so it is done apart and only if asked."""
