"""The two kinds of expected error."""


class UserError(Exception):
    """An error that the user can fix. The message names the file, row or key, and the fix."""


class UnavailableError(Exception):
    """A broker, server or disk is unavailable. The request was valid, and can be retried."""
