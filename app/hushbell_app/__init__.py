"""Hushbell's command line, HTTP API and pages. Nothing here is public API."""

APP = "hushbell"  # the name under which the app's own routes, pages and commands stand among the plugins'
