"""Methods that pick posts, and the greedy engine under them."""
