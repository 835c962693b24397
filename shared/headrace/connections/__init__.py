"""The ways out of the server, and the guard on them."""
