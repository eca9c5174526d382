"""Users' tables, as people save and publish them."""
