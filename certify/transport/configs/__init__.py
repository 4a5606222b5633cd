"""Read what a training framework leaves into a `PolicyLayout`. Each framework has one module."""
