"""Facts as records with normalised values."""
