"""Checks an answer against the words that it cites.

It uses rules and no model, so it sends nothing anywhere. A quote must have each word in its source.
A language model's sentence is tied to the fewest source sentences that account for it. It fails if
it has a name, a number or a month that they lack or have elsewhere, denies what they say, has the
opposite of their word, or takes over 40% of its meaningful words from elsewhere.
"""
