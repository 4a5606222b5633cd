"""Write a canonical form as MJCF."""
