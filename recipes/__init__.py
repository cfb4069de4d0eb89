"""Recipes: questions and a policy as YAML data, with their loader and gate."""
