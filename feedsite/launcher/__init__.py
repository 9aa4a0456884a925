"""Starts, supervises and backs up the processes of a site on one machine."""


class LauncherError(Exception):
    """A failure that the operator must resolve. The command line prints the one-line message without a traceback."""
