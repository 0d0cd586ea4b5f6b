"""`minidbt init` for a project's profile: asks the questions, and writes the answers to profiles.yml."""

from __future__ import annotations

import json
import math
import os
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

from minidbt.errors import Problem, ProjectError, UsageError, did_you_mean
from minidbt.project.profile_editing import profiles_in, write_profile
from minidbt.project.profile_templates import (
    WAREHOUSES,
    Choice,
    Fixed,
    Question,
    Step,
    template_steps,
    warehouse_steps,
)
from minidbt.project.profiles import find_profiles
from minidbt.project.yaml_files import find_yaml, read_yaml
from minidbt.resources.nodes import Json
from minidbt.resources.project import Ask, Package
from minidbt.templating.tags import has_tags

_SWITCHES = {"y": True, "yes": True, "true": True, "n": False, "no": False, "false": False}
_EXPECTED = {"int": "a whole number", "float": "a number", "bool": "yes or no", "string": "an answer"}


def set_up_profile(
    package: Package,
    profiles_dir: Path | None,
    warehouse: str | None,
    ask: Ask,
    warn: Callable[[Problem], None],
) -> Path | None:
    """Write the project's profile, and give the file. None if the user keeps the one that it has."""
    name = str(package.settings.get("profile") or "")
    if not name:
        raise ProjectError("The project names no profile.", package.file, hint="Add `profile: NAME`.")
    path = _profiles_file(package.root, profiles_dir)
    if name in profiles_in(path):
        answer = ask(f"{path} has the profile '{name}' already. Replace it? [y/N]: ", False)
        if not _SWITCHES.get((answer or "").lower()):
            return None
    steps = None if warehouse else _project_steps(package.root, warn)
    steps = steps or warehouse_steps(warehouse or choose_warehouse(ask))
    output = _answers(steps, ask)
    target = str(output.pop("target", "dev"))
    write_profile(path, name, {"target": target, "outputs": {target: output}})
    if path.is_relative_to(package.root) and _has_secret(steps, output):
        hint = "Keep it out of git, or write {{ env_var('NAME') }} in the secret's place."
        warn(Problem("This file is in the project's folder, and now holds a secret.", str(path), hint=hint))
    return path


def choose_warehouse(ask: Ask) -> str:
    return _choose("warehouse", WAREHOUSES, ask)


def require_profile(name: str, parent: Path, profiles_dir: Path | None) -> None:
    """Raise unless a project that is made in `parent` can use this profile."""
    path = find_profiles(parent, profiles_dir, os.environ)
    names = [str(key) for key in profiles_in(path)]
    if name not in names:
        hint = did_you_mean(name, names) or f"The file has: {', '.join(names) or 'nothing'}."
        raise UsageError(f"There is no profile named '{name}'.", str(path), hint=hint)


def _profiles_file(root: Path, profiles_dir: Path | None) -> Path:
    """The file that the project reads, or will read once it is there."""
    try:
        return find_profiles(root, profiles_dir, os.environ)
    except ProjectError:
        folder = profiles_dir or os.environ.get("DBT_PROFILES_DIR") or "~/.dbt"
        return Path(folder).expanduser().absolute() / "profiles.yml"


def _project_steps(root: Path, warn: Callable[[Problem], None]) -> list[Step] | None:
    """Those of profile_template.yml. As in dbt, a faulty one gives way to the warehouse's own questions."""
    path = find_yaml(root, "profile_template")
    if path is None:
        return None
    try:
        return template_steps(read_yaml(path, path.name))
    except ProjectError as error:
        warn(Problem(f"{error.message} It is not used.", error.path, error.line, error.hint))
        return None


def _answers(steps: Sequence[Step], ask: Ask) -> Json:
    output: Json = {}
    for step in steps:
        match step:
            case Fixed():
                output[step.key] = step.value
            case Choice():
                output |= _answers(step.options[_choose(step.subject, list(step.options), ask)], ask)
            case Question():
                answer = _answer(step, ask)
                if answer != "":
                    output[step.key] = answer
    return output


def _has_secret(steps: Sequence[Step], output: Json) -> bool:
    """Whether a secret was typed, and not the name of a variable that holds it."""
    for step in steps:
        if isinstance(step, Choice) and any(_has_secret(each, output) for each in step.options.values()):
            return True
        if isinstance(step, Question) and step.is_secret:
            answer = str(output.get(step.key, ""))
            if answer and "env_var(" not in answer:
                return True
    return False


def _choose(subject: str, options: Sequence[str], ask: Ask) -> str:
    """One of the options, by its number or its name."""
    by_answer = {str(number): option for number, option in enumerate(options, 1)}
    listing = "".join(f"  {number}. {option}\n" for number, option in by_answer.items())
    by_answer |= {"": options[0]} | {option.lower(): option for option in options}
    text = f"Which {subject}?\n{listing}Number [1]: "
    while True:
        answer = ask(text, False)
        if answer is None:
            raise _nobody_to_ask(f"the {subject}")
        if answer.lower() in by_answer:
            return by_answer[answer.lower()]
        text = f"Type a number from 1 to {len(options)}: "


def _answer(question: Question, ask: Ask) -> Any:
    text = question.key
    if question.hint:
        text += f" ({question.hint})"
    if question.default not in (None, "") and not question.is_secret:
        text += f" [{question.default}]"
    complaint = ""
    while True:
        answer = ask(f"{complaint}{text}: ", question.is_secret)
        if not answer and question.default is not None:
            return question.default
        if answer is None:
            raise _nobody_to_ask(f"'{question.key}'")
        value = _typed(answer, question)
        if value is not None:
            return value
        complaint = f"This needs {_EXPECTED[question.type]}.\n"


def _typed(answer: str, question: Question) -> Any:
    """None if the answer is not of the question's type."""
    if not answer:
        return None
    if answer.startswith("{{") and answer.endswith("}}"):
        return answer  # it is rendered when the profile is read
    if question.type == "string":
        return _as_text(answer)
    if question.type == "bool":
        return _SWITCHES.get(answer.lower())
    try:
        number = int(answer) if question.type == "int" else float(answer)
    except ValueError:
        return None
    return number if math.isfinite(number) else None


def _as_text(answer: str) -> str:
    """A password may hold `{{` or `{%`, which Jinja must then give back as they are."""
    if has_tags(answer) and "env_var(" not in answer:
        return f"{{{{ {json.dumps(answer, ensure_ascii=False)} }}}}"
    return answer


def _nobody_to_ask(what: str) -> UsageError:
    hint = "Run `minidbt init` in a terminal, or write the profile by hand. `--warehouse duckdb` needs none."
    return UsageError(f"The profile needs {what}, and there is no terminal to ask on.", hint=hint)
