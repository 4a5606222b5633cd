"""The trusted part: the model, gauge maps and the kernel. It uses no parser and no simulator."""
