"""Change a description's conventions or values. The kernel judges each edit first."""
