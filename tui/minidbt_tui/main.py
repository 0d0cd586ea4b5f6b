"""The `minidbt-tui` command."""

from __future__ import annotations

import gc
import signal
import sys
from pathlib import Path
from typing import Any

import click

_FOLDER = click.Path(exists=True, file_okay=False, resolve_path=True, path_type=Path)


def _variables(context: click.Context, parameter: click.Parameter, text: str | None) -> dict[str, Any] | None:
    if text is None:
        return None
    import yaml

    try:
        variables = yaml.safe_load(text)
    except yaml.YAMLError:
        variables = None
    if not isinstance(variables, dict):
        raise click.BadParameter("It takes a YAML mapping, such as '{day: 2024-01-31}'.")
    return variables


def _with_env_file(context: click.Context, parameter: click.Parameter, project: Path | None) -> Path | None:
    """Load `.env` before click reads the other options, since it may set their DBT_ variables."""
    from minidbt.errors import MinidbtError
    from minidbt.session import export_env_file

    try:
        export_env_file(project or Path())
    except MinidbtError as error:
        raise click.ClickException(str(error)) from None
    return project


@click.command("minidbt-tui", context_settings={"help_option_names": ["-h", "--help"]})
@click.argument("project", type=_FOLDER, required=False, is_eager=True, callback=_with_env_file)
@click.option("--project-dir", type=_FOLDER, envvar="DBT_PROJECT_DIR", hidden=True)
@click.option("--target", "-t", envvar="DBT_TARGET", metavar="NAME", help="The output of the profile to use.")
@click.option("--profile", envvar="DBT_PROFILE", metavar="NAME", help="A profile in place of the project's.")
@click.option(
    "--profiles-dir", type=_FOLDER, envvar="DBT_PROFILES_DIR", metavar="FOLDER", help="Where profiles.yml is."
)
@click.option("--target-path", type=Path, envvar="DBT_TARGET_PATH", metavar="FOLDER", help="For artifacts.")
@click.option("--vars", callback=_variables, metavar="YAML", help="Variables: '{day: 2024-01-31}'.")
@click.version_option(None, "--version", "-V", package_name="minidbt", message="minidbt-tui %(version)s")
def main(project: Path | None, project_dir: Path | None, **flags: Any) -> None:
    """Build, inspect and debug the dbt project at or above PROJECT (default: this folder).

    Outside a project, it offers a sample. Inside, B builds, f goes to a failure, w traces it to its
    cause, and ? lists the keys. `minidbt` does the same work without a screen.
    """
    if not (sys.stdin.isatty() and sys.stdout.isatty()):
        raise click.UsageError("This needs a terminal. In a script or a pipe, use `minidbt`.")
    # A garbage collection delays any key that arrives during it, so keep each small and full ones rare.
    gc.set_threshold(10_000, 0, 2000)
    # During a run, the UI thread has to take the GIL many times for one paint.
    sys.setswitchinterval(0.001)
    from minidbt_tui.app import MinidbtApp
    from minidbt_tui.bridge import Options

    env_dir = project or Path.cwd()
    app = MinidbtApp(Options(project or project_dir or Path(), env_dir=env_dir, export_env=True, **flags))
    # End as the quit key does, with the run cancelled and the terminal restored.
    signal.signal(signal.SIGTERM, lambda *_: app.stop())
    if sys.platform != "win32":
        signal.signal(signal.SIGHUP, lambda *_: app.stop())
    app.run()
    sys.exit(app.return_code)
