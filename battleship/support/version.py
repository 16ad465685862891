"""The kit's version. It is known even in a checkout that is not installed."""

VERSION = "0.4.0"
