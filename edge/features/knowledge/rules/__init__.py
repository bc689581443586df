"""Boolean rules over signs. They are parsed to a tree and interpreted, never executed as code."""
