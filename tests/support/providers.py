"""Fakes of a push service, an SMTP server and Twilio. They listen on loopback and record the messages they accept."""

import base64
import contextlib
import datetime
import email.policy
import ipaddress
import json
import logging
import secrets
import ssl
import threading
import time
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import Any, Self
from urllib.parse import parse_qsl

import http_ece
from aiosmtpd.controller import Controller
from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec
from py_vapid import Vapid02
from py_vapid.utils import b64urlencode

from feedsite.launcher.process import find_free_port

LOOPBACK = "127.0.0.1"


@dataclass(frozen=True)
class ReceivedMessage:
    received_at: float
    recipient: str
    content: Any
    headers: Any = None


@dataclass(frozen=True)
class ProviderResponse:
    status: int
    body: Any = None
    headers: tuple[tuple[str, str], ...] = ()
    delay_seconds: float = 0


class HttpProvider:
    """Responds with 201, unless `responses_by_recipient` or `response` overrides it."""

    def __init__(self) -> None:
        self.received: list[ReceivedMessage] = []
        self.request_times: list[float] = []
        self.response: ProviderResponse | None = None
        self.responses_by_recipient: dict[str, ProviderResponse] = {}
        provider = self

        class Handler(BaseHTTPRequestHandler):
            def do_POST(self) -> None:
                provider.request_times.append(time.time())
                request_body = self.rfile.read(int(self.headers["Content-Length"]))
                message = provider.parse_request(self.path, self.headers, request_body)
                response = provider.responses_by_recipient.get(
                    message.recipient, provider.response
                ) or ProviderResponse(201)
                if response.status == 201:
                    provider.received.append(message)
                time.sleep(response.delay_seconds)
                body = json.dumps(response.body).encode()
                # The client may have timed out and closed the connection during the delay.
                with contextlib.suppress(OSError):
                    self.send_response(response.status)
                    for name, value in (*response.headers, ("Content-Length", str(len(body)))):
                        self.send_header(name, value)
                    self.end_headers()
                    self.wfile.write(body)

            def log_message(self, *arguments: Any) -> None:
                pass

        self.server = ThreadingHTTPServer((LOOPBACK, 0), Handler)
        self.host = f"{LOOPBACK}:{self.server.server_port}"

    def parse_request(self, path: str, headers: Any, body: bytes) -> ReceivedMessage:
        raise NotImplementedError

    def __enter__(self) -> Self:
        threading.Thread(target=self.server.serve_forever, args=[0.01], daemon=True).start()
        return self

    def __exit__(self, *exception_info: object) -> None:
        self.server.shutdown()
        self.server.server_close()


class PushService(HttpProvider):
    """Also acts as the browsers: it verifies each message's VAPID signature and decrypts its payload."""

    def __init__(self, directory: Path) -> None:
        super().__init__()
        self._browser_keys: dict[str, tuple[ec.EllipticCurvePrivateKey, bytes]] = {}
        self.certificate_path = directory / "push-service.pem"
        if not self.certificate_path.exists():
            self.certificate_path.write_bytes(_create_self_signed_certificate())
        tls_context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        tls_context.load_cert_chain(self.certificate_path)
        self.server.socket = tls_context.wrap_socket(
            self.server.socket, server_side=True, do_handshake_on_connect=False
        )
        self.environment = {"FEEDSITE_PUSH_HOSTS": self.host, "REQUESTS_CA_BUNDLE": str(self.certificate_path)}

    def create_browser_subscription(self, name: str) -> dict[str, str]:
        """Returns the subscription that a new browser would submit. Its messages have `name` as their recipient."""
        key, auth = self._browser_keys[name] = ec.generate_private_key(ec.SECP256R1()), secrets.token_bytes(16)
        public_key = key.public_key().public_bytes(
            serialization.Encoding.X962, serialization.PublicFormat.UncompressedPoint
        )
        return {
            "endpoint": f"https://{self.host}/{name}",
            "p256dh": b64urlencode(public_key),
            "auth": b64urlencode(auth),
        }

    def parse_request(self, path: str, headers: Any, body: bytes) -> ReceivedMessage:
        if not Vapid02.verify(headers["Authorization"]):
            raise ValueError("The VAPID signature is invalid.")
        key, auth = self._browser_keys[path[1:]]
        payload = http_ece.decrypt(body, private_key=key, auth_secret=auth, version=headers["Content-Encoding"])
        return ReceivedMessage(time.time(), path[1:], json.loads(payload), headers)


class SmsService(HttpProvider):
    ACCOUNT_SID, AUTH_TOKEN = "ACfake", "token"

    def __init__(self) -> None:
        super().__init__()
        self.environment = {
            "FEEDSITE_SMS_URL": f"http://{self.ACCOUNT_SID}:{self.AUTH_TOKEN}@{self.host}",
            "FEEDSITE_SMS_FROM": "+12025550100",
        }

    def parse_request(self, path: str, headers: Any, body: bytes) -> ReceivedMessage:
        credentials = base64.b64encode(f"{self.ACCOUNT_SID}:{self.AUTH_TOKEN}".encode()).decode()
        if (path, headers["Authorization"]) != (
            f"/2010-04-01/Accounts/{self.ACCOUNT_SID}/Messages.json",
            f"Basic {credentials}",
        ):
            raise ValueError("The path or the credentials do not match Twilio's Messages API.")
        form = dict(parse_qsl(body.decode()))
        return ReceivedMessage(time.time(), form["To"], form["Body"])


class MailServer:
    """Accepts all mail, unless `recipient_error` is an SMTP reply to RCPT such as "450 Try later"."""

    def __init__(self) -> None:
        self.received: list[ReceivedMessage] = []
        self.recipient_error = ""
        self.port = find_free_port()
        self.environment = {"FEEDSITE_EMAIL_URL": f"smtp://{LOOPBACK}:{self.port}"}
        self._controller = Controller(self, LOOPBACK, self.port, server_hostname="fake-smtp")

    async def handle_RCPT(self, server: Any, session: Any, envelope: Any, address: str, options: Any) -> str:
        envelope.rcpt_tos.append(address)
        return self.recipient_error or "250 OK"

    async def handle_DATA(self, server: Any, session: Any, envelope: Any) -> str:
        message = email.message_from_bytes(envelope.content, policy=email.policy.default)
        self.received.append(ReceivedMessage(time.time(), envelope.rcpt_tos[0], message))
        return "250 OK"

    def __enter__(self) -> Self:
        logging.getLogger("mail.log").setLevel(logging.WARNING)
        self._controller.start()
        return self

    def __exit__(self, *exception_info: object) -> None:
        self._controller.stop()


def _create_self_signed_certificate() -> bytes:
    key = ec.generate_private_key(ec.SECP256R1())
    name = x509.Name([x509.NameAttribute(x509.NameOID.COMMON_NAME, "fake push service")])
    now, day = datetime.datetime.now(datetime.UTC), datetime.timedelta(days=1)
    certificate = (
        x509.CertificateBuilder(name, name, key.public_key(), x509.random_serial_number(), now - day, now + day)
        .add_extension(x509.SubjectAlternativeName([x509.IPAddress(ipaddress.ip_address(LOOPBACK))]), critical=False)
        .sign(key, hashes.SHA256())
    )
    pem = serialization.Encoding.PEM
    return key.private_bytes(pem, serialization.PrivateFormat.PKCS8, serialization.NoEncryption()) + (
        certificate.public_bytes(pem)
    )
