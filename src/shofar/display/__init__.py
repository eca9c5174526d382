"""The plot style and the page frame that the app and the papers share."""
