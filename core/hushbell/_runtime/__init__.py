"""The engine on the real clock: the writer, the lanes, the enrichers and the watchdog."""
