# Names that some layer could misread as markup, a formula, a topic filter, a quote or a number.
SPECIAL_NAMES = ("<b>Zoë</b>", "=1+1", "a/b#", "O'Neil", "007")
