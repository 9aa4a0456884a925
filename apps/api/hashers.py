from django.contrib.auth.hashers import PBKDF2PasswordHasher


class ClientSecretHasher(PBKDF2PasswordHasher):
    """Client secrets are long and random. Key stretching would only let anyone consume CPU by registering apps."""

    algorithm = "client_secret"
    iterations = 1
