"""What each subcommand of `shofar` does, once its arguments are parsed."""
