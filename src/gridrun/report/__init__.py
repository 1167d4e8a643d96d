"""Tables, figures, the page and the diff. Reads a sweep folder and computes no statistics."""
