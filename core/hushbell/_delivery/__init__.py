"""What each channel is owed and has heard: limits, retries, posts and rendering."""
