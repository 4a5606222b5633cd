"""The command line: thin commands over the Python API. Each imports only what it needs."""
