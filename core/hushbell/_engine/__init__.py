"""The deterministic engine: (state, input, now) in, changes out. It does no I/O and reads no clock."""
