"""How much one request may hold."""

MAX_REQUEST = 4 * 2**20
MAX_EVENTS = 5000
