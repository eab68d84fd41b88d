"""From a settings file and the installed plugins to one checked `Config`."""
