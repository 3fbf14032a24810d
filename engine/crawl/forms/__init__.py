"""The pages behind a search form."""
