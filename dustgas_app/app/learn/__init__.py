"""Lessons on χ² against HB, on simulated data."""

from dustgas_app.app.learn.page import Learn

__all__ = ["Learn"]
