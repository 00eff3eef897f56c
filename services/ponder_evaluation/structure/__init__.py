"""What a passage's layout says: its sentences and code, its lists, and its entries."""
