"""One typed form for everything that is computed, and the drivers that run it."""
