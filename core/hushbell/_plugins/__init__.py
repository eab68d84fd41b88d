"""Loading plugins, settling their clashes and their order, and the guard around every call into one."""
