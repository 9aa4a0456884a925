"""Static checks of the templates and scripts."""

import re

import pytest
from django.conf import settings
from django.template import engines

TEMPLATE_DIRECTORY = settings.BASE_DIR / "templates"
TEMPLATE_PATHS = sorted(path for path in TEMPLATE_DIRECTORY.rglob("*") if path.is_file())
SCRIPT_PATHS = sorted((settings.BASE_DIR / "apps" / "web" / "static").rglob("*.js"))

ESCAPING_BYPASS = re.compile(r"\{%[-+]?\s*(?:autoescape\s+(?!true\b|on\b)|filter\s+safe)|\|\s*(?:safe|url_argument)")
# An attribute whose value starts with a slash, or a quoted string or `next` parameter that starts with a path.
HARD_CODED_PATH = re.compile(r"""\w=["']/|(?:["'`]|next=)/[\w@]""")


def find_matching_lines(pattern, paths):
    return [
        f"{path.relative_to(settings.BASE_DIR)}:{line_number}"
        for path in paths
        for line_number, line in enumerate(path.read_text().splitlines(), start=1)
        if pattern.search(line)
    ]


def test_no_template_except_plain_text_mail_bypasses_autoescaping():
    assert find_matching_lines(ESCAPING_BYPASS, [path for path in TEMPLATE_PATHS if path.suffix != ".txt"]) == []


def test_no_template_or_script_has_a_hard_coded_path():
    assert find_matching_lines(HARD_CODED_PATH, TEMPLATE_PATHS + SCRIPT_PATHS) == []


def test_every_site_template_compiles_with_autoescaping():
    """Compilation also resolves each literal route name, so this fails for a misspelt one."""
    environment = engines["jinja2"].env
    templates = [environment.get_template(name) for name in environment.list_templates()]
    assert {template.new_context().eval_ctx.autoescape for template in templates} == {True}


@pytest.mark.parametrize(
    "source", ["{% autoescape false %}", "{%- autoescape off %}", "{{ bio|safe }}", "{{ bio | safe }}"]
)
def test_escaping_check_detects_a_bypass(source):
    assert ESCAPING_BYPASS.search(source)


@pytest.mark.parametrize(
    "source", ['<a href="/">', '<a href="/@{{ name }}">', "{{ link('/explore') }}", "?next=/top", "fetch(`/compose`)"]
)
def test_path_check_detects_a_hard_coded_path(source):
    assert HARD_CODED_PATH.search(source)
