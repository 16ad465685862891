"""The networks: a body, which is built in or the user's own, under three heads."""
