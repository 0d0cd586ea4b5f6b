"""selectors.yml. `graph/` gives the definitions their meaning, when one is used."""

from __future__ import annotations

from minidbt.errors import MinidbtError, ProjectError
from minidbt.files import FileSource
from minidbt.parse.load_errors import LoadErrors
from minidbt.project.yaml_files import find_yaml, read_yaml
from minidbt.resources.nodes import Json
from minidbt.resources.project import Project
from minidbt.templating.functions import plain
from minidbt.templating.values import ValueRenderer


def read_selectors(project: Project, target: Json, source: FileSource, errors: LoadErrors) -> dict[str, Json]:
    """The rendered entries, by name. One that has an error is reported and left out."""
    path = find_yaml(project.root, "selectors", source)
    if path is None:
        return {}
    try:
        file = read_yaml(path, path.name, source)
    except ProjectError as error:
        errors.report(error)
        return {}
    listed = file.data.get("selectors") if isinstance(file.data, dict) else file.data
    if not isinstance(listed, list):
        listed = [listed] if listed else []
    variables = project.package.file_vars | project.cli_vars
    renderer = ValueRenderer(variables, project.environment, names={"target": target})
    selectors: dict[str, Json] = {}
    for entry in listed:
        try:
            if not isinstance(entry, dict) or "name" not in entry or "definition" not in entry:
                raise ProjectError("Each of 'selectors' needs a name and a definition.")
            selectors[str(entry["name"])] = plain(renderer.render(entry))
        except MinidbtError as error:
            file.locate(error, file.line_of(entry))
            errors.report(error)
    return selectors
