"""`hushbell import alertmanager`: from alertmanager.yml to Hushbell's settings."""
