"""Turns responses into judgements."""
