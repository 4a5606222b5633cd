"""Changes of convention: as a witness between two mechanisms, and as a map on arrays."""
