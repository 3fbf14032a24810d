"""Which address to fetch next."""
