from django.test import Client


class ApiClient:
    """Calls the API in this process. Paths are under /api/v1 unless they start with a slash, and bodies are JSON."""

    def __init__(self, token=None):
        self.token = token
        self.client = Client(headers={"Authorization": f"Bearer {token}"} if token else {})

    def request(self, method, path, data=None, **options):
        if method != "get" and options.setdefault("content_type", "application/json") == "application/json":
            data = data or {}
        url = path if path.startswith("/") else f"/api/v1/{path}"
        return getattr(self.client, method)(url, data, **options)

    def __getattr__(self, method):
        """`get`, `post` and the other HTTP methods assert the response's status and return its JSON."""

        def request_json(path, data=None, *, status=None, **options):
            success_status = 201 if (method, path) == ("post", "statuses") else 200
            response = self.request(method, path, data, **options)
            assert response.status_code == (status or success_status), response.content
            return response.json()

        return request_json

    def get_ids(self, path, **query):
        return [int(entity["id"]) for entity in self.get(path, query)]
