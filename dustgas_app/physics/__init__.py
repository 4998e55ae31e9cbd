"""SED shapes, bands and colour corrections, as pure functions."""
