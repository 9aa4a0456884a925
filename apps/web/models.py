from django.contrib.sessions.base_session import AbstractBaseSession
from django.db import models


class Session(AbstractBaseSession):
    # Duplicates the signed session data, which is authoritative, so that one query can join the session to its account.
    account_id = models.IntegerField(null=True, db_index=True)
