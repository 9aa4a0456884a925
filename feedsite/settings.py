"""Settings. docs/configuration.md describes every environment variable read here."""

from pathlib import Path
from urllib.parse import urlsplit

from django.conf import global_settings
from django.core.exceptions import ImproperlyConfigured
from django.core.management.utils import get_random_secret_key
from django.http.request import split_domain_port
from django.utils.csp import CSP

from feedsite import environment, logs
from feedsite.environment import get_choice, get_integer, get_string, open_data_directory

BASE_DIR = Path(__file__).resolve().parent.parent
DATA_DIRECTORY = open_data_directory()
DATA_DIR = DATA_DIRECTORY.path

# Address and secrets

DEBUG = False
SECRET_KEY = get_string("FEEDSITE_SECRET_KEY") or DATA_DIRECTORY.get_key("django", get_random_secret_key)
SITE_URL = environment.get_site_url()
SITE_NAME = get_string("FEEDSITE_NAME", "Feedsite")
SITE_HOST = split_domain_port(urlsplit(SITE_URL).netloc)[0]
ALLOWED_HOSTS = [SITE_HOST, "127.0.0.1", "localhost"]
CSRF_TRUSTED_ORIGINS = [SITE_URL]

WEB_BIND = environment.get_ip_address("FEEDSITE_BIND", "127.0.0.1")
WEB_PORT = environment.get_port("FEEDSITE_PORT", 8000)
WEB_WORKERS = get_integer("FEEDSITE_WEB_WORKERS", 2, maximum=256)
WEB_THREADS = get_integer("FEEDSITE_WEB_THREADS", 4, maximum=256)

FLOWER_BIND = environment.get_ip_address("FEEDSITE_FLOWER_BIND", "127.0.0.1")
FLOWER_PORT = environment.get_port("FEEDSITE_FLOWER_PORT", 5555)
FLOWER_URL = environment.get_flower_url()
FLOWER_PASSWORD = get_string("FEEDSITE_FLOWER_PASSWORD") or DATA_DIRECTORY.get_key("flower")

# HTTPS, which a reverse proxy terminates

HTTPS = SITE_URL.startswith("https:")
TRUSTED_PROXIES = environment.get_networks("FEEDSITE_TRUSTED_PROXIES", "127.0.0.1,::1" if HTTPS else "")
SECURE_SSL_REDIRECT = SESSION_COOKIE_SECURE = CSRF_COOKIE_SECURE = HTTPS
SECURE_SSL_HOST = urlsplit(SITE_URL).netloc
# Monitors call these directly, not through the proxy.
SECURE_REDIRECT_EXEMPT = [r"^healthz$", r"^metrics$"]
SECURE_HSTS_SECONDS = 365 * 24 * 3600 if HTTPS else 0
# These checks require HSTS on every subdomain, which would affect other sites under the same domain.
SILENCED_SYSTEM_CHECKS = ["security.W005", "security.W021"]

# Data services

PRIVATE_POSTGRES = not get_string("DATABASE_URL")
DATABASES = {"default": environment.get_database_config("DATABASE_URL", DATA_DIRECTORY.database_url)}
DATABASES["default"] |= {"ENGINE": "apps.core.db.postgres", "CONN_MAX_AGE": None, "CONN_HEALTH_CHECKS": True}
DATABASES["default"].setdefault("OPTIONS", {}).update(
    connect_timeout=3,
    # Time out on an unreachable host after 10 seconds, not the kernel's 15 minutes.
    tcp_user_timeout=10_000,
    keepalives_idle=30,
    # Only Statement binds parameters on the server, so only its statements are prepared and planned once.
    prepare_threshold=0,
)

CELERY_BROKER_URL = environment.get_url(
    "CELERY_BROKER_URL", DATA_DIRECTORY.broker_url, "redis", "rediss", "redis+socket"
)
FEED_REDIS_URLS = environment.get_urls("FEEDSITE_FEED_REDIS_URLS", DATA_DIRECTORY.feeds_url, "redis", "rediss", "unix")
FEED_MEMORY_MB = get_integer("FEEDSITE_FEED_MEMORY_MB", 0, minimum=0)

# Rate limits and other values that may be lost. While this Redis is down, each process uses local memory.
CACHES = {
    "default": {
        "BACKEND": "apps.core.cache.FallbackCache",
        "LOCATION": FEED_REDIS_URLS[0],
        "KEY_PREFIX": "cache",
        "OPTIONS": {"SOCKET_CONNECT_TIMEOUT": 0.1, "SOCKET_TIMEOUT": 0.1},
    }
}

MEDIA_ROOT = DATA_DIRECTORY.media
STATIC_URL = "/static/"
# Served from where they are installed, so there is no collectstatic step.
WHITENOISE_USE_FINDERS = True
WHITENOISE_MAX_AGE = 600

# Mail

_smtp_options = environment.get_smtp_options("FEEDSITE_EMAIL_URL")
SENDS_MAIL = bool(_smtp_options)
MAILERS = {
    "default": {
        "BACKEND": f"django.core.mail.backends.{'smtp' if SENDS_MAIL else 'filebased'}.EmailBackend",
        "OPTIONS": _smtp_options | {"timeout": 10} if SENDS_MAIL else {"file_path": DATA_DIRECTORY.mail},
    }
}
# Without FEEDSITE_EMAIL_URL, mail is written to the data directory, which is a supported deployment.
SILENCED_SYSTEM_CHECKS += ["mail.E001"]
DEFAULT_FROM_EMAIL = SERVER_EMAIL = environment.get_sender_address(
    "FEEDSITE_EMAIL_FROM", SITE_NAME, f"noreply@{SITE_HOST}"
)

# Web Push and SMS

# Any 32 random bytes, which is what the data directory generates, are a P-256 private key.
VAPID_KEY = environment.get_32_byte_key("FEEDSITE_VAPID_KEY") or DATA_DIRECTORY.get_key("vapid")
PUSH_HOSTS = environment.get_hosts("FEEDSITE_PUSH_HOSTS")
SMS_URL, SMS_FROM = environment.get_sms_provider("FEEDSITE_SMS_URL", "FEEDSITE_SMS_FROM")
SMS_PER_ACCOUNT = get_integer("FEEDSITE_SMS_PER_MEMBER", 10)
SMS_PER_DAY = get_integer("FEEDSITE_SMS_PER_DAY", 500)

# Logs

LOGGING = logs.configure_logging(get_choice("FEEDSITE_LOG_LEVEL", "info", "debug", "warning", "error"))
LOG_REQUESTS = get_choice("FEEDSITE_LOG_REQUESTS", "writes", "all", "off")

# Feeds

PULL_AT = get_integer("FEEDSITE_PULL_AT", 100_000)
PUSH_BELOW = get_integer("FEEDSITE_PUSH_BELOW", 90_000)
if PUSH_BELOW > PULL_AT:
    raise ImproperlyConfigured(f"FEEDSITE_PUSH_BELOW ({PUSH_BELOW}) must not exceed FEEDSITE_PULL_AT ({PULL_AT}).")
FANOUT_PAGE_SIZE = get_integer("FEEDSITE_FANOUT_PAGE_SIZE", 1000, maximum=100_000)
FANOUT_RATE_CAP = get_integer("FEEDSITE_FANOUT_RATE_CAP", 0, minimum=0)
FEED_CAP = get_integer("FEEDSITE_FEED_CAP", 800, maximum=100_000)
TIMELINE_CAP = get_integer("FEEDSITE_TIMELINE_CAP", 100, maximum=100_000)
MERGE_WINDOW_HOURS = get_integer("FEEDSITE_MERGE_WINDOW_HOURS", 48, maximum=24 * 365)
ACTIVE_DAYS = get_integer("FEEDSITE_ACTIVE_DAYS", 7, maximum=365)

# Accounts

AUTH_USER_MODEL = "accounts.Account"
RATE_LIMITS = get_choice("FEEDSITE_RATE_LIMITS", "on", "off") == "on"
SIGNUP = get_choice("FEEDSITE_SIGNUP", "open", "approval", "closed")

# Authentication

AUTHENTICATION_BACKENDS = ["apps.web.sign_in.Backend"]
AUTH_PASSWORD_VALIDATORS = [
    {"NAME": f"django.contrib.auth.password_validation.{name}Validator"}
    for name in ("UserAttributeSimilarity", "MinimumLength", "CommonPassword", "NumericPassword")
]
SESSION_ENGINE = "apps.web.sessions"
SESSION_COOKIE_AGE = 90 * 24 * 3600
LOGIN_REDIRECT_URL = "home"
ACCOUNT_ADAPTER = "apps.web.sign_in.Adapter"
ACCOUNT_FORMS = {
    "login": "apps.web.sign_in.LoginForm",
    "signup": "apps.web.sign_in.SignupForm",
    "reset_password_from_key": "apps.api.oauth.forms.ResetPasswordForm",
}
ACCOUNT_LOGIN_METHODS = {"username", "email"}
ACCOUNT_SIGNUP_FIELDS = ["username*", "email*", "password1*", "password2*"]
ACCOUNT_USERNAME_VALIDATORS = "apps.accounts.models.username_validators"
ACCOUNT_SESSION_REMEMBER = True
ACCOUNT_CHANGE_EMAIL = True
ACCOUNT_REAUTHENTICATION_REQUIRED = True
ACCOUNT_REAUTHENTICATION_METHODS = {"password", "mfa"}
ACCOUNT_EMAIL_SUBJECT_PREFIX = f"[{SITE_NAME}] "
ACCOUNT_RATE_LIMITS: dict[str, str] | bool = {} if RATE_LIMITS else False
MFA_TOTP_ISSUER = SITE_NAME
MFA_TOTP_TOLERANCE = 1
# Otherwise a site that sends no mail could have no two-factor, and accounts that use it could not change address.
MFA_ALLOW_UNVERIFIED_EMAIL = True

# Pages

# No form-action: browsers apply it to redirects too, and OAuth ends with a redirect to the app.
SECURE_CSP = {
    "default-src": [CSP.SELF],
    "img-src": [CSP.SELF, "data:"],
    "object-src": [CSP.NONE],
    "base-uri": [CSP.NONE],
    "frame-ancestors": [CSP.NONE],
}
CSRF_FAILURE_VIEW = "apps.web.errors.handle_csrf_failure"
FILE_UPLOAD_HANDLERS = ["apps.web.uploads.TruncatingUploadHandler", *global_settings.FILE_UPLOAD_HANDLERS]
FORM_RENDERER = "apps.web.rendering.FormRenderer"
MESSAGE_STORAGE = "django.contrib.messages.storage.cookie.CookieStorage"
# The API

REST_FRAMEWORK = {
    "DEFAULT_AUTHENTICATION_CLASSES": ["apps.api.authentication.ReadTokenAuthentication"],
    "DEFAULT_PERMISSION_CLASSES": ["apps.api.permissions.HasScope"],
    "DEFAULT_PARSER_CLASSES": [
        "apps.api.parsers.OrjsonParser",
        "rest_framework.parsers.FormParser",
        "rest_framework.parsers.MultiPartParser",
    ],
    "DEFAULT_RENDERER_CLASSES": ["apps.api.renderers.OrjsonRenderer"],
    "DEFAULT_CONTENT_NEGOTIATION_CLASS": "apps.api.renderers.FirstRendererNegotiation",
    "DEFAULT_SCHEMA_CLASS": "apps.api.schema.ApiViewSchema",
    "EXCEPTION_HANDLER": "apps.api.errors.handle_exception",
}
SPECTACULAR_SETTINGS = {"OAS_VERSION": "3.1.0", "POSTPROCESSING_HOOKS": [], "COMPONENT_SPLIT_PATCH": False}
OAUTH2_PROVIDER_APPLICATION_MODEL = "api.Application"
OAUTH2_PROVIDER = {
    # Mastodon clients never refresh a token, so one lasts until it is revoked.
    "ACCESS_TOKEN_EXPIRE_SECONDS": 100 * 365 * 24 * 3600,
    "AUTHORIZATION_CODE_EXPIRE_SECONDS": 600,
    # Checked whenever an app sends a challenge. Most Mastodon clients send none, and all have a secret.
    "PKCE_REQUIRED": False,
    "CLIENT_SECRET_GENERATOR_LENGTH": 43,
    "CLIENT_SECRET_HASHER": "client_secret",
    "REFRESH_TOKEN_REUSE_PROTECTION": True,
    **{
        f"COMPLIANT_BCP_RFC9700_{rule}": True
        for rule in ("TOKEN_STORAGE", "IMPLICIT_GRANT", "PASSWORD_GRANT", "PKCE_METHOD", "ACCESS_TOKEN_TRANSPORT")
    },
}
# As with Mastodon, an authorisation carries no `iss`, may return to an http address, and may leave out PKCE.
SILENCED_SYSTEM_CHECKS += ["oauth2_provider.W005", "oauth2_provider.W008", "oauth2_provider.W010"]
PASSWORD_HASHERS = ["django.contrib.auth.hashers.PBKDF2PasswordHasher", "apps.api.hashers.ClientSecretHasher"]

# Django

INSTALLED_APPS = [
    "django_outbox_pattern",
    "oauth2_provider",
    "drf_spectacular_sidecar",
    "apps.core",
    "apps.outbox",
    "apps.media",
    "apps.accounts",
    "apps.posts",
    "apps.feeds",
    "apps.notifications",
    "apps.moderation",
    "apps.transfer",
    "apps.web",
    "apps.api",
    "apps.ops",
    "allauth",
    "allauth.account",
    "allauth.mfa",
    "django_htmx",
    "apps.ops.admin.config.OperatorAdminConfig",
    "django.contrib.auth",
    "django.contrib.contenttypes",
    "django.contrib.messages",
    "django.contrib.postgres",
    "django.contrib.staticfiles",
    "django.forms",
]

MIDDLEWARE = [
    "feedsite.logs.CorrelationMiddleware",
    "django.middleware.security.SecurityMiddleware",
    "whitenoise.middleware.WhiteNoiseMiddleware",
    "django.middleware.csp.ContentSecurityPolicyMiddleware",
    "apps.web.sessions.SessionMiddleware",
    "django.middleware.common.CommonMiddleware",
    "django.middleware.csrf.CsrfViewMiddleware",
    "django.contrib.auth.middleware.AuthenticationMiddleware",
    "django.contrib.messages.middleware.MessageMiddleware",
    "django.middleware.clickjacking.XFrameOptionsMiddleware",
    "allauth.account.middleware.AccountMiddleware",
    "apps.web.errors.ErrorMiddleware",
]

TEMPLATES = [
    {
        "BACKEND": "django.template.backends.jinja2.Jinja2",
        "DIRS": [BASE_DIR / "templates" / "site"],
        "OPTIONS": {
            "environment": "apps.web.rendering.create_environment",
            "context_processors": ["apps.web.rendering.get_page_context"],
        },
    },
    # For the admin, mail, and libraries' pages.
    {
        "BACKEND": "django.template.backends.django.DjangoTemplates",
        "DIRS": [BASE_DIR / "templates"],
        "APP_DIRS": True,
        "OPTIONS": {
            "context_processors": [
                "django.template.context_processors.request",
                "django.contrib.auth.context_processors.auth",
                "django.contrib.messages.context_processors.messages",
            ]
        },
    },
]

ROOT_URLCONF = "feedsite.urls"
TIME_ZONE = "UTC"
USE_I18N = False
