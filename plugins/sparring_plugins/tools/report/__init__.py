"""Verdicts, alarms and the report page."""
