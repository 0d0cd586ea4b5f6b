"""The command's flags and the project's settings, under the names that packages know from dbt."""

from __future__ import annotations

import os

from msgspec.structs import asdict

from minidbt.context.node_context import NodeContext
from minidbt.resources.config import as_list
from minidbt.resources.nodes import Json
from minidbt.resources.project import FOLDER_KINDS, Package
from minidbt.resources.secrets import SECRET_PREFIX

_SECTIONS = """
    models seeds snapshots sources analyses data_tests unit_tests exposures metrics semantic_models
    saved_queries functions flags dbt_cloud
"""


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
        "flags": project.flags,
        "dependencies": {package.name: _package_config(package) for package in project.packages},
        "args": args,
        "cli_vars": args["vars"],
        "quoting": asdict(quoting),
        "credentials": context.workspace.target_values,
        "profile_name": project.target.profile_name,
        "target_name": project.target.name,
        "target_path": os.path.relpath(project.target_path, project.root),
        "project_target_path": str(project.target_path),
        "threads": context.request.threads or project.target.threads,
    }


def _package_config(package: Package) -> Json:
    written = {key.replace("-", "_"): value for key, value in package.settings.items()}
    folders = {f"{kind}_paths": package.folders(kind) for kind in FOLDER_KINDS}
    unset: Json = {section: {} for section in _SECTIONS.split()}
    unset |= {"dispatch": [], "clean_targets": ["target"], "log_path": "logs", "restrict_access": False}
    return (
        unset
        | written
        | folders
        | {
            "on_run_start": as_list(written.get("on_run_start")),
            "on_run_end": as_list(written.get("on_run_end")),
            "packages_install_path": package.install_path,
            "project_name": package.name,
            "project_root": str(package.root),
            "vars": _Variables(package.settings.get("vars") or {}),
        }
    )
