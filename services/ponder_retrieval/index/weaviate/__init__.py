"""The index in Weaviate, with a tenant for each organisation. Replicas share it."""
