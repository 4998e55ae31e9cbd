"""`Fit`: summaries, checks, saving and export."""
