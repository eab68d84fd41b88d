"""What the engine keeps: open alerts, timers, durable values and the journal. The rooms above share it as a `World`."""
