"""The reproduction of the two papers, and the studies of this project's own methods."""
