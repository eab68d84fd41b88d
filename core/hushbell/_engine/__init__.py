"""The engine: it joins the rooms, and starts them from a stored state. It does no I/O and reads no clock."""
