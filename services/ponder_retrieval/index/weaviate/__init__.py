"""The index in Weaviate, with a tenant for each organisation. Replicas share it.

Ponder makes the terms and fuses the results, so every mode works as on the embedded index. But
Weaviate's BM25 scores differ a little, and its vector search is exact only while a filter leaves
under 40,000 passages.
"""
