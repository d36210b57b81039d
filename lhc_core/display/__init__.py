"""Figures and widgets. Model output is always shown as text."""
