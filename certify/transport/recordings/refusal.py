"""The error for a recording that cannot be converted as the user described it."""

from certify.errors import CertifyError


class Refusal(CertifyError):
    """Its message is a clause, which `convert` puts after the recording's name."""
