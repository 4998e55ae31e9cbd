"""The dashboard: one tab's state, its background jobs, and the views that read it."""
