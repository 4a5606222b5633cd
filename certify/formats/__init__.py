"""MJCF and URDF, in and out."""
