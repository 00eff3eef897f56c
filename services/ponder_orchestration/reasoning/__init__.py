"""The parts of the loop: its state, what it searches next, and how it writes the answer."""
