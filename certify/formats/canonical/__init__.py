"""One description per mechanism: canonical frames, signs, zeros and order, then the text."""
