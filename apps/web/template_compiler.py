"""Resolves `url("name", ...)` when Jinja compiles a template, so that a named route costs no more than a literal path.

`{{ url("post", username, id) }}` compiles to `/@{{ username|url_argument }}/{{ id|url_argument }}`. This is only an
optimization: the output equals that of calling `routes.build_url` on every render, which is what other calls do.
"""

from collections.abc import Iterator
from functools import lru_cache
from typing import Any

from jinja2 import compiler, nodes
from jinja2.visitor import NodeTransformer
from markupsafe import Markup, escape

from apps.core import routes

URL_ARGUMENT_FILTER = "url_argument"


def escape_url_argument(value: object) -> str:
    """Returns `value` percent-encoded and HTML-escaped. An `int` needs neither."""
    return str(value) if type(value) is int else _quote_and_escape(str(value))


@lru_cache(routes.ARGUMENT_CACHE_SIZE)
def _quote_and_escape(value: str) -> Markup:
    return escape(routes.quote_argument(value))


class CodeGenerator(compiler.CodeGenerator):
    def visit_Template(self, node: nodes.Template, frame: compiler.Frame | None = None) -> None:
        super().visit_Template(_UrlInliner().visit(node).set_environment(self.environment), frame)

    def _output_child_pre(self, node: nodes.Expr, frame: compiler.Frame, finalize: Any) -> None:
        """Omits the `escape()` call around a URL argument, which its filter has already escaped."""
        if isinstance(node, nodes.Filter) and node.name == URL_ARGUMENT_FILTER:
            self.write("(")
        else:
            super()._output_child_pre(node, frame, finalize)


class _UrlInliner(NodeTransformer):
    def visit_Call(self, node: nodes.Call) -> nodes.Node:
        match _parse_url_call(node):
            case (name, []):
                return nodes.Const(routes.build_url(name), lineno=node.lineno)
        return self.generic_visit(node)

    def visit_Output(self, node: nodes.Output) -> nodes.Node:
        node.nodes = [part for child in node.nodes for part in _expand_url_call(child)]
        return self.generic_visit(node)


def _expand_url_call(node: nodes.Expr) -> Iterator[nodes.Expr]:
    """Yields the literals and arguments of a `url()` call in order, or any other `node` unchanged."""
    if not (call := _parse_url_call(node)):
        yield node
        return
    name, arguments = call
    first_literal, *literals = routes.get_route_literals(name, len(arguments))
    yield nodes.Const(first_literal, lineno=node.lineno)
    for argument, literal in zip(arguments, literals, strict=True):
        yield nodes.Filter(argument, URL_ARGUMENT_FILTER, [], [], None, None, lineno=node.lineno)
        yield nodes.Const(literal, lineno=node.lineno)


def _parse_url_call(node: nodes.Expr) -> tuple[str, list[nodes.Expr]] | None:
    """Returns the route name and arguments if `node` calls `url()` with a literal name and positional arguments."""
    match node:
        case nodes.Call(
            node=nodes.Name(name="url"),
            args=[nodes.Const(value=str(name)), *arguments],
            kwargs=[],
            dyn_args=None,
            dyn_kwargs=None,
        ):
            return name, arguments
    return None
