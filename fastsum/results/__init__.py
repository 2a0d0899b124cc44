"""What the verbs return: plain data that prints, pickles and outlives its input."""
