"""URDF, read with lxml. MuJoCo only simulates what we read; its own importer is not used."""
