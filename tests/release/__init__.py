"""What release 0.1 did and offered, frozen. README.md says what each part guards and how it was made."""
