"""Write a description under other conventions. Nothing here knows of the matcher."""
