"""Hushbell's built-in plugins. They use only the public API."""
