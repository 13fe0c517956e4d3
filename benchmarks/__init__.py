"""Zhice beside its peers. A module is a family, and its `JOBS` each take a `Report`."""
