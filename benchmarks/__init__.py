"""The papers' tables and figures, and speed against peers."""
