"""Flower, read-only, with authentication on every path and a row for every queue."""

import base64
import hmac
import logging.config
import signal
import sys
from pathlib import Path

from celery import Celery
from django.conf import settings
from flower import urls
from flower.app import Flower
from flower.options import options
from flower.views import BaseHandler
from tornado.httputil import HTTPMessageDelegate, HTTPServerRequest
from tornado.web import RequestHandler

import celeryconfig

QUEUES = sorted({queue for queues in celeryconfig.worker_roles.values() for queue in queues})


class UnauthorizedHandler(RequestHandler):
    def check_xsrf_cookie(self) -> None:
        """This handler changes no state, so it needs no XSRF check."""

    def prepare(self) -> None:
        self.set_status(401)
        self.set_header("WWW-Authenticate", 'Basic realm="flower"')
        self.finish()


class AuthenticatedFlower(Flower):
    """Flower's own basic auth leaves /metrics, /healthcheck and its static files unauthenticated."""

    def find_handler(self, request: HTTPServerRequest, **kwargs: object) -> HTTPMessageDelegate:
        expected = b"Basic " + base64.b64encode(self.options.basic_auth[0].encode())
        if hmac.compare_digest(request.headers.get("Authorization", "").encode(), expected):
            return super().find_handler(request, **kwargs)
        return self.get_handler_delegate(request, UnauthorizedHandler)


def serve_flower(ready_file: str) -> None:
    logging.config.dictConfig(settings.LOGGING)
    # Celery's Django fixup would load Django's apps and every task.
    app = Celery("feedsite", config_source=celeryconfig, fixups=[])
    options.address = settings.FLOWER_BIND
    options.port = settings.FLOWER_PORT
    options.basic_auth = [f"admin:{settings.FLOWER_PASSWORD}"]
    options.read_only = True
    options.max_tasks = 5000
    options.tasks_columns = "name,uuid,state,args,result,received,runtime,worker"
    # worker_send_task_events has enabled them already.
    options.enable_events = False
    # By default Flower lists only queues that have a consumer, which hides a queue whose workers are down.
    BaseHandler.get_active_queue_names = lambda handler: QUEUES

    flower = AuthenticatedFlower(capp=app, options=options, **urls.settings)
    flower.start_http_server()
    signal.signal(signal.SIGTERM, lambda *_: sys.exit())
    if ready_file:
        Path(ready_file).touch()
    try:
        flower.start()
    finally:
        flower.stop()


if __name__ == "__main__":
    serve_flower(sys.argv[1])
