"""Hold back values that a run would lose or change wholesale."""
