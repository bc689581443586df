"""Readers for the exports of other labelling tools."""
