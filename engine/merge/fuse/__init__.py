"""The values and children of each entity."""
