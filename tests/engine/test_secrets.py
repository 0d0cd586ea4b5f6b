import pytest

from minidbt.resources.secrets import MASK, Secrets
from minidbt.session import Session

PROFILE = """
shop:
  target: dev
  outputs:
    dev: {type: duckdb, path: shop.duckdb}
    prod: {type: duckdb, path: shop.duckdb, schema: "{{ env_var('DBT_ENV_SECRET_SCHEMA') }}"}
"""


@pytest.mark.parametrize(
    ("password", "hidden"),
    [("hunter2", True), ("Tiger-8", True), ("correcthorse", True), ("postgres", False), ("ann_2024", False)],
)
def test_a_password_is_hidden_unless_that_would_blank_ordinary_text(password, hidden):
    secrets = Secrets(profile={"user": "ann_2024", "password": password})
    assert secrets.mask(f"select '{password}'") == f"select '{MASK if hidden else password}'"


def test_only_the_secret_keys_of_an_entry_are_hidden():
    secrets = Secrets(profile={"secrets": [{"region": "eu-central-1", "secret": "abc123def456"}]})
    assert secrets.mask("eu-central-1 abc123def456") == f"eu-central-1 {MASK}"


@pytest.mark.parametrize("secret", ["hunter2plain", 'hunter2"quoted'])
def test_a_secret_schema_reaches_no_artifact_and_can_still_be_deferred_to(make_project, monkeypatch, secret):
    monkeypatch.setenv("DBT_ENV_SECRET_SCHEMA", secret)
    models = {"models/a.sql": "select 1 as id", "models/b.sql": "select * from {{ ref('a') }}"}
    root = make_project(models | {"profiles.yml": PROFILE})
    prod = Session(root, target="prod", target_path="prod")
    assert prod.run("build").success
    prod.generate_docs()
    written = [path for path in (root / "prod").rglob("*") if path.is_file()]
    assert len(written) > 5 and not [path.name for path in written if b"hunter2" in path.read_bytes()]

    assert Session(root).run("run", select="b", defer=True, state="prod").success


@pytest.mark.parametrize(
    "path",
    [
        "dbname=shop password=Tiger-8-lily host=db", "password = 'Tiger-8-lily' dbname=shop",
        "postgresql://ann:Tiger-8-lily@db:5432/shop", "md:shop?motherduck_token=Tiger-8-lily&saas_mode=true",
    ],
)  # fmt: skip
def test_a_password_within_a_connection_string_is_hidden_in_any_letter_case(path):
    secrets = Secrets(profile={"attach": [{"path": path}]})
    assert secrets.mask(path) == path.replace("Tiger-8-lily", MASK)
    assert secrets.mask("tiger-8-lily TIGER-8-LILY shop") == f"{MASK} {MASK} shop"
