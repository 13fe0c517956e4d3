"""The plan of a case, its two drivers and its explanations."""
