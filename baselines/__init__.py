"""The players that don't learn. Each is a class `X(rules, seed)`."""
