"""The papers' checkable claims, and the verdict on each."""
