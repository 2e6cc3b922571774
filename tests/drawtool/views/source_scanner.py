"""Extracts the requests that the templates and the JavaScript can send, without running them."""

import html
import json
import re
from dataclasses import dataclass, field
from html.parser import HTMLParser

from jinja2 import Environment, nodes

_CALL_PATTERN = re.compile(r"\b(link|this)\.(?:send|ask)\(")


@dataclass
class CallSite:
    file_name: str
    action: str
    parameters: set[str] = field(default_factory=set)


def scan_template(file_name, source):
    """Return a call site per `bind_action`, with the parameters that `panels.js` adds to it."""
    parser = _ControlParser(file_name)
    for output in Environment().parse(source).find_all(nodes.Output):
        parser.feed("".join(map(_convert_to_html, output.nodes)))
    assert len(parser.call_sites) == source.count("bind_action("), file_name
    return parser.call_sites


def _convert_to_html(node):
    """Keep literal HTML, and replace an expression with one attribute per `bind_action` call."""
    if isinstance(node, nodes.TemplateData):
        return node.data
    attributes = ""
    for call in nodes.Output([node]).find_all(nodes.Call):
        if _is_binding(call):
            names = [call.args[0].value, *(keyword.key for keyword in call.kwargs)]
            attributes += f' binding="{html.escape(json.dumps(names))}" '
    is_macro_argument = isinstance(node, nodes.Call) and not _is_binding(node)
    return f"<button{attributes}>" if attributes and is_macro_argument else attributes


def _is_binding(call):
    return isinstance(call.node, nodes.Name) and call.node.name == "bind_action"


class _ControlParser(HTMLParser):
    def __init__(self, file_name):
        super().__init__()
        self.file_name, self.call_sites, self._form_sites = file_name, [], []

    def handle_starttag(self, tag, attrs):
        bindings = [json.loads(value) for name, value in attrs if name == "binding"]
        sites = [CallSite(self.file_name, action, set(names)) for action, *names in bindings]
        self.call_sites += sites
        attributes = dict(attrs)
        if tag == "form":
            self._form_sites = sites
        elif tag in ("input", "select", "textarea"):
            for site in sites:
                site.parameters.add("ticket" if attributes.get("type") == "file" else "value")
            for site in self._form_sites if "name" in attributes else ():
                site.parameters.add(attributes["name"])

    def handle_endtag(self, tag):
        if tag == "form":
            self._form_sites = []


def scan_scripts(sources):
    """Return a call site per action name in a `send` or `ask` call, for {file name: source}."""
    call_sites = []
    [forwarded] = re.findall(r"link\.send\(action, \{\.\.\.details, (\w+):", sources["surface.js"])
    for file_name, source in sources.items():
        for call in _CALL_PATTERN.finditer(source):
            action_expression, *details = _split_items(source, call.end())
            if action_expression == "action":
                continue  # `Surface.send`, which adds the `forwarded` parameter
            parameters = _find_keys(details[0], source, sources) if details else set()
            if call[1] == "this" and file_name != "link.js":
                parameters.add(forwarded)
            actions = re.findall(r'"(\w+)"', action_expression)
            assert actions, f"Cannot resolve action {action_expression!r} in {file_name}"
            call_sites += [CallSite(file_name, action, parameters) for action in actions]
    return call_sites


def _find_keys(expression, source, sources):
    """Return the keys of an object literal, or of the constant that `expression` names."""
    if not expression.startswith("{"):
        expression = re.search(rf"const {expression} = (\{{.*)", source)[1]
    keys = {re.match(r"[.\w]+", item)[0] for item in _split_items(expression, 1)}
    if "...more" in keys:  # the second parameter of `RegionSurface.draw`
        keys.remove("...more")
        for text in sources.values():
            for call in re.finditer(r"this\.draw\(", text):
                for options in _split_items(text, call.end())[1:]:
                    keys |= _find_keys(options, text, sources)
    return keys


def _split_items(source, start):
    """Return the comma-separated items from index `start` to the first unmatched bracket."""
    items, depth = [""], 0
    for character in source[start:]:
        depth += (character in "([{") - (character in ")]}")
        if depth < 0:
            break
        if character == "," and depth == 0:
            items.append("")
        else:
            items[-1] += character
    return [item.strip() for item in items if item.strip()]
