"""Trials, their launch, and the select, fine-tune, bundle and report chain."""
