"""The experiments of the shot-frugal classifier paper."""
