"""Models that are reached over HTTP. An SDK is imported only when a setting chooses it."""
