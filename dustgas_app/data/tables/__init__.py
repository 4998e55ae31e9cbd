"""A table of photometry, in any usual format and spelling, becomes `Observations`."""
