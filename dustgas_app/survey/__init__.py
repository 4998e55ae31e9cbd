"""Many targets: a TOML file of them becomes a folder of fits and one table."""

from dustgas_app.survey.table import is_survey, open_survey

__all__ = ["is_survey", "open_survey"]
