from io import StringIO

from django.core.management import call_command


def run_command(*arguments):
    """Runs a management command in this process, and returns its standard output."""
    output = StringIO()
    call_command(*map(str, arguments), stdout=output, stderr=StringIO())
    return output.getvalue()
