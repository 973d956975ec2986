"""Plots that draw on any axes, and the page that composes them. They compute no statistic."""
