"""The page builders: each maps a PageContext and a query to a template and its variables."""
