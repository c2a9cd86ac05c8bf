"""The time and memory of every feature, beside ViennaRNA where it does the same job."""
