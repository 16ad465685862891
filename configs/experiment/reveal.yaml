# @package _global_
# The agent first sees the ships, and less of them as it improves. Scoring never shows them.
reveal: true
