# Stands in for a group's file when a part is named as FILE.py:NAME or module:NAME.
name: ???
