"""What the loop asks of retrieval: the words of a question, and each round's searches."""
