"""NumPyro models, their sampler, and χ²."""
