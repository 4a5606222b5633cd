"""The campaign and the benchmark of `certify why`."""
