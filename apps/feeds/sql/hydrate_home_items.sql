{% extends "posts/sql/hydrate_posts.sql" %}
{% block condition %}
    {% from "feeds/sql/home.sql" import is_in_home %}
    {{ is_in_home("%(viewer_id)s::int") }}
{% endblock %}
