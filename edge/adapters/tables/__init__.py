"""Reading and writing CSV files and workbooks.

`formats` opens a file as a grid of text, `header` locates the requested columns, and `rows` parses
them with the parsers in `cells`. `read` is the entry point that runs these steps.
"""
