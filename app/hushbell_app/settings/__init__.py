"""Where a process gets its settings, and what it says about them."""
