"""Scoring new posts."""
