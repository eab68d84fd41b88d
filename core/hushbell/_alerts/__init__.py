"""From an event to its alert, through the chain, to "tell these channels"."""
