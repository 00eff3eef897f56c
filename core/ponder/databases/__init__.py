"""What every store needs of SQLite or PostgreSQL: migrations and transactions."""
