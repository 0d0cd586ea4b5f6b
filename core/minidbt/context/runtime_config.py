"""The command's flags and the project's settings, under the names that packages know from dbt."""

from __future__ import annotations

from msgspec.structs import asdict

from minidbt.context.node_context import NodeContext
from minidbt.resources.nodes import Json
from minidbt.resources.project import Package
from minidbt.resources.secrets import SECRET_PREFIX


def arguments(context: NodeContext) -> Json:
    """`invocation_args_dict`."""
    project = context.workspace.project
    request = context.request
    public_vars = {
        key: value for key, value in project.cli_vars.items() if not str(key).startswith(SECRET_PREFIX)
    }
    return request.as_arguments | {
        "vars": public_vars,
        "project_dir": str(project.root),
        "profiles_dir": str(project.target.profiles_file.parent),
        "target": project.target.name,
    }


def flags(context: NodeContext) -> Json:
    """`flags`: the project's and the command's, with names in upper case."""
    values = context.workspace.project.flags | arguments(context)
    return {key.upper(): value for key, value in values.items()}


class _Variables:
    def __init__(self, declared: Json) -> None:
        self.vars = declared

    def to_dict(self) -> Json:
        return self.vars


def runtime_config(context: NodeContext) -> Json:
    """`adapter.config`, a stand-in for dbt's `RuntimeConfig`."""
    project = context.workspace.project
    quoting = context.adapter.quoting
    args = arguments(context)
    return _package_config(project.package) | {
        "dependencies": {package.name: _package_config(package) for package in project.packages},
        "args": args,
        "cli_vars": args["vars"],
        "quoting": asdict(quoting),
        "credentials": context.workspace.target_values,
        "profile_name": project.target.profile_name,
        "target_name": project.target.name,
        "target_path": str(project.target_path),
        "threads": context.request.threads or project.target.threads,
    }


def _package_config(package: Package) -> Json:
    return {key.replace("-", "_"): value for key, value in package.settings.items()} | {
        "project_name": package.name,
        "project_root": str(package.root),
        "vars": _Variables(package.settings.get("vars") or {}),
    }
