"""What every Ponder service shares: contracts, settings and mechanisms."""
