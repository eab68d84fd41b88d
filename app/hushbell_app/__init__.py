"""Hushbell's command line, HTTP API and pages. Nothing here is public API."""
