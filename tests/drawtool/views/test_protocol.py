"""The contract between `drawtool.views.protocol`, the handlers, the templates and JavaScript."""

import re
from pathlib import Path

import msgspec
import pytest

from drawtool import views
from drawtool.views.pages import base, editor, sketch, start
from drawtool.views.protocol import label_messages, region_messages, replies, viewport_messages
from drawtool.views.protocol.base import HandlerRegistry, Message, ProtocolError, Request
from tests.drawtool.views.source_scanner import scan_scripts, scan_template

VIEWS_DIRECTORY = Path(views.__file__).parent
MESSAGE_TYPES = {cls.get_action_name(): cls for cls in Message.__subclasses__()}
REGISTRIES = {"editor": editor.handlers, "sketch": sketch.handlers, "start": start.handlers}


def read_sources(directory_name, pattern):
    directory = VIEWS_DIRECTORY / directory_name
    return {
        path.relative_to(directory).as_posix(): path.read_text(encoding="utf-8")
        for path in directory.rglob(pattern)
    }


TEMPLATES, SCRIPTS = read_sources("templates", "*.html"), read_sources("assets", "*.js")


def scan_sources(sources):
    call_sites = scan_scripts({name: sources[name] for name in SCRIPTS})
    return call_sites + [*scan_template(name, sources[name]) for name in TEMPLATES]


def find_violations(sources):
    """Compare the requests in `sources` with the message types, in both directions."""
    violations, sent_parameters = [], {}
    for site in scan_sources(sources):
        if site.action not in MESSAGE_TYPES:
            violations.append(f"{site.file_name}: undeclared action {site.action}")
            continue
        sent_parameters.setdefault(site.action, set()).update(site.parameters)
        fields = msgspec.structs.fields(MESSAGE_TYPES[site.action])
        for name in site.parameters - {field.name for field in fields}:
            violations.append(f"{site.file_name}: undeclared parameter {site.action}.{name}")
        for name in {field.name for field in fields if field.required} - site.parameters:
            violations.append(f"{site.file_name}: missing parameter {site.action}.{name}")
    for action, message_type in MESSAGE_TYPES.items():
        if action not in sent_parameters:
            violations.append(f"unused action {action}")
            continue
        for name in set(message_type.__struct_fields__) - sent_parameters[action]:
            violations.append(f"unused parameter {action}.{name}")
    return violations


def test_templates_and_scripts_send_exactly_the_declared_messages():
    assert find_violations(TEMPLATES | SCRIPTS) == []


@pytest.mark.parametrize(
    ("file_name", "old", "new", "expected"),
    [
        ("editor/banner.html", '"retry_save"', '"retry"', "undeclared action retry"),
        ("editor/banner.html", '"retry_save"', '"show_help"', "unused action retry_save"),
        ("editor/rows.html", "row_index=", "row=", "undeclared parameter show_row.row"),
        ("editor/rows.html", 'name="column"', "", "missing parameter search_rows.column"),
        (
            "editor/chart_controls.html",
            ", index=loop.index0",
            "",
            "parameter reject_proposal.index",
        ),
        ("start/welcome.html", 'type="file"', "", "missing parameter load_table.ticket"),
        ("shortcuts.js", '"undo_edit"', '"undo"', "undeclared action undo"),
        ("surface.js", "{chart: this.key,", "{", "missing parameter set_viewport.chart"),
        ("surface.js", "pixel_size:", "pixel:", "undeclared parameter add_stroke.pixel"),
        ("outlining.js", "lasso: true, ", "", "unused parameter draw_region.lasso"),
    ],
)
def test_contract_check_detects_a_mismatch(file_name, old, new, expected):
    sources = TEMPLATES | SCRIPTS
    sources[file_name] = sources[file_name].replace(old, new)
    assert any(violation.endswith(expected) for violation in find_violations(sources))


def test_scripts_refer_only_to_declared_actions():
    source = "\n".join(SCRIPTS.values())
    compared = re.findall(r'\bdo(?: ==|:) "(\w+)"', source)
    action_sets = re.findall(r"(?:REPEATABLE|NOT_EDITS) = new Set\(\[(.*?)\]", source, re.DOTALL)
    assert compared
    assert len(action_sets) == 2
    assert {*compared, *re.findall(r'"(\w+)"', "".join(action_sets))} <= MESSAGE_TYPES.keys()


def test_every_message_has_a_handler_and_at_most_one_per_page():
    common_types = base.handlers.message_types
    assert {**registry.message_types for registry in REGISTRIES.values()} | common_types == (
        MESSAGE_TYPES
    )
    assert len(MESSAGE_TYPES) == len(Message.__subclasses__())
    for registry in REGISTRIES.values():
        assert registry.message_types.keys().isdisjoint(common_types)


def test_each_page_handles_the_actions_in_its_templates():
    for site in scan_sources(TEMPLATES | SCRIPTS):
        page_name = site.file_name.partition("/")[0].replace("dialogs", "editor")
        if registry := REGISTRIES.get(page_name):
            assert site.action in registry.message_types | base.handlers.message_types, site


def test_registry_rejects_a_second_handler():
    with pytest.raises(ValueError, match="'add_stroke' already has a handler"):
        HandlerRegistry(sketch.handlers, sketch.handlers)


def get_keys(*struct_types):
    return {*struct_type.__struct_encode_fields__ for struct_type in struct_types}


def find_properties(variable):
    """Return the properties of `variable` that the scripts read."""
    source = "\n".join(re.sub(r"//.*", "", text) for text in SCRIPTS.values())
    return set(re.findall(rf"\b{variable}\??\.(\w+)", source))


def test_scripts_read_exactly_the_declared_reply_keys():
    destructured = re.search(r"function receiveFiles\(\{(.*?)\}\)", SCRIPTS["panels.js"])[1]
    message_keys = find_properties("message") | set(destructured.split(", "))
    assert message_keys - get_keys(Request) == get_keys(*replies.Reply.__subclasses__())
    assert find_properties("state") == get_keys(replies.ClientState)
    assert find_properties(r"message\.notice") == get_keys(replies.Notice)
    assert find_properties("download") == get_keys(replies.InlineFile, replies.ReservedFile)
    surface_keys = find_properties("about") | find_properties(r"wanted\[key\]")
    assert surface_keys == get_keys(*replies.Surface.__subclasses__())


def test_from_arguments_converts_form_strings():
    message = region_messages.SetRegionPriority.from_arguments({"region": "r1", "value": "3"})
    assert message == region_messages.SetRegionPriority("r1", 3)


@pytest.mark.parametrize("label", ["1", 1, 2**60 + 1, True, None])
def test_from_arguments_preserves_label_types(label):
    message = label_messages.SetActiveLabel.from_arguments({"label": label})
    assert repr(message.label) == repr(label)


@pytest.mark.parametrize(
    ("arguments", "expected"),
    [
        ({"row_index": "first"}, "Invalid row_index='first' for action 'show_row': Expected `int`"),
        ({"row_index": -1}, "Invalid row_index=-1 for action 'show_row': Expected `int` >= 0"),
        ({"row_index": 0, "page": 2}, "Invalid page=2 for action 'show_row': Expected a parameter"),
        ({}, "Missing parameter 'row_index' for action 'show_row'"),
    ],
)
def test_from_arguments_error_names_action_parameter_and_value(arguments, expected):
    with pytest.raises(ProtocolError, match=re.escape(expected)):
        viewport_messages.ShowRow.from_arguments(arguments)
