"""What makes the frozen files. It runs on the release, so unlike the tests it may use the release's private modules."""
