"""The immutable model of a robot, with file conventions such as includes and defaults gone."""
