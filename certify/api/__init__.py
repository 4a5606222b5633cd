"""The jobs that users ask for, each put together from the layers below."""
