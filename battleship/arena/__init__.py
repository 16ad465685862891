"""The referee, statistics, reports and duels. The arena knows a player only as a Strategy."""
