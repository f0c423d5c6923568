"""Users' tables, as people save them, and the pools and problems that they hold."""
