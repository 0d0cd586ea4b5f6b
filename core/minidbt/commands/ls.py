"""`minidbt ls`."""

from __future__ import annotations

from typing import Any

from minidbt.commands.shared import flags
from minidbt.commands.shared.call import CommandCall
from minidbt.commands.shared.flags import Flag
from minidbt.commands.shared.spec import Spec
from minidbt.resources.nodes import Json, Node, is_generic_test

_USUAL_KEYS = frozenset({
    "alias", "name", "package_name", "depends_on", "tags", "config", "resource_type", "source_name",
    "original_file_path", "unique_id", "direct_parents",
})  # fmt: skip


def handle(call: CommandCall) -> int:
    output = call.output
    output.results_only = True
    request = call.request("list")
    call.session.load(request, output.warn_of)
    if request.write_json:
        call.session.write_manifest(output.invocation_id)
    nodes = sorted(call.session.select(request, output.warn_of), key=lambda node: node.unique_id)
    texts = _described(call, nodes)
    if output.json:
        for node, text in zip(nodes, texts, strict=True):
            output.event("PrintEvent", "result", text, {"msg": text, "unique_id": node.unique_id})
    else:
        output.say([[(text, "")] for text in texts], "result")
    return 0


def _described(call: CommandCall, nodes: list[Node]) -> list[str]:
    mask = call.output.mask_code
    match call.flag("output"):
        case "name":
            return [mask(node.name if is_generic_test(node) else node.label) for node in nodes]
        case "path":
            return [mask(node.original_file_path) for node in nodes]
        case "json":
            return _as_json(call, nodes)
    from minidbt.resources.listing import selector_name  # not at the top, which `--help` imports

    return [mask(selector_name(node)) for node in nodes]


def _as_json(call: CommandCall, nodes: list[Node]) -> list[str]:
    import json

    from minidbt.resources.dbt_shape import node_dict
    from minidbt.resources.derived import DerivedFields

    keys = [key for text in call.flag("output_keys", ()) for key in text.replace(",", " ").split()]
    derived = DerivedFields(call.session.manifest)
    texts = []
    for node in nodes:
        shape = node_dict(node)
        derived.add(shape, node)
        if node.kind == "model":
            shape["direct_parents"] = list(node.parents)  # dbt has it here, and not in the manifest
        texts.append(json.dumps(_picked(shape, keys), default=str))
    return [json.dumps(call.output.masked_json(text)) for text in texts]


def _picked(node: Json, keys: list[str]) -> Json:
    if not keys:
        return {key: value for key, value in node.items() if key in _USUAL_KEYS}
    picked = {}
    for key in keys:
        value: Any = node
        for step in key.split("."):
            if not isinstance(value, dict) or step not in value:
                break
            value = value[step]
        else:
            picked[key] = value
    return picked


COMMAND = Spec(
    "ls",
    help="List nodes.",
    handle=handle,
    flags=(
        Flag("--select -s", "words", flags.SELECT.help),
        Flag("--models -m --model", "words", "Like --select, but only models."),
        flags.EXCLUDE,
        flags.SELECTOR,
        flags.INDIRECT,
        *flags.RESOURCE_TYPES,
        Flag(
            "--output", "choice", "What to print of each node.", choices=("selector", "name", "path", "json")
        ),
        Flag("--output-keys", "words", "The keys for --output json: name config.materialized"),
    ),
    example="--select tag:nightly --output name",
)
