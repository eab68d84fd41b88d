"""The types that plugins see. `hushbell` re-exports them."""
