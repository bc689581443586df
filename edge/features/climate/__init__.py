"""Pen climate monitoring, and the analysis of conditions associated with necrosis."""
