"""Turn template-built websites back into a database."""
