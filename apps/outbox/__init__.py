"""Durable background jobs on Celery.

    producer   inserts jobs in the caller's transaction
    relay      runs in beat: leases due jobs and sends them to the broker
    worker     runs one page of each job in a message, and records the outcome
    registry   binds a `celeryconfig.Task` to the function that implements it

Only this app knows the columns and status numbers of django-outbox-pattern's table. Other apps use `models.Job` and the
`jobs` macro in sql/macros.sql.
"""
