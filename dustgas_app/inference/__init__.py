"""NumPyro models, their sampler, and χ²."""

import warnings

# NumPyro's import warns in a notebook of a progress bar that is never used here.
warnings.filterwarnings("ignore", "IProgress not found")
