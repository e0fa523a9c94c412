format: 1
name: snippet
# The snippet follows.
