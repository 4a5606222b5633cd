"""Turn the gaps that the kernel found into findings that a person can act on."""
