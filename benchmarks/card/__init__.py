"""The figures of the typed model's card."""
