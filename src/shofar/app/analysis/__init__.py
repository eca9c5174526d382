"""From a user's table to a recommended classifier, its scores and its model file."""
