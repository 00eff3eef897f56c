"""What can be quoted from a passage: its blocks, the units that they make, and phrases."""
