"""Enrichment: what enrichers may change (`policy`, in the engine), and calling them (`calls`, beside it)."""
