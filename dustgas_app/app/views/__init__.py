"""The parts of the page. Each reads the state, and none knows of another."""
