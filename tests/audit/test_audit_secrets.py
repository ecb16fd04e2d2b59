import os
import string

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from pytest_assertiva.errors import Refusal
from pytest_assertiva.workspace.consent import Consent, read_consent
from pytest_assertiva.workspace.fingerprints import Fingerprints
from pytest_assertiva.workspace.secrets import Redactor, scrub


@pytest.mark.parametrize(
    ("name", "value", "is_kept"),
    [
        ("STRIPE_SK", "x", False),
        ("npm_config__authToken", "x", False),
        ("SSH_AUTH_SOCK", "/run/agent", False),
        ("CACHE", "redis://cache.invalid", False),
        ("PIP_INDEX_URL", "https://me:pw@index.invalid/simple", False),
        ("HARMLESS", "ghp_" + "a" * 36, False),
        ("NODE_OPTIONS", "--inspect", False),
        ("PIP_INDEX_URL", "https://index.invalid/simple", True),
        ("TOKENIZERS_PARALLELISM", "false", True),
        ("KEYBOARD", "us", True),
        ("AWS_CA_BUNDLE", "/etc/ca.pem", True),
        ("DJANGO_SETTINGS_MODULE", "shop.settings", True),
        ("CI", "true", True),
    ],
)
def test_which_variables_reach_the_tests(name, value, is_kept):
    assert (name in scrub({name: value}, [])[0]) == is_kept
    assert name in scrub({name: value}, [name])[0]


@settings(max_examples=25)
@given(st.text(string.ascii_letters + string.digits + "+/\\'\"-", min_size=20, max_size=200), st.integers(8, 15))
def test_a_known_secret_is_masked_whole_escaped_or_cut_short(tail, shown):
    secret = f"k9{tail}"
    redactor = Redactor({"API_TOKEN": secret})
    assert redactor.text(f"got {secret} here") == "got [redacted] here"
    assert redactor.text(f"<{repr(secret)[1:-1]}>") == "<[redacted]>"
    assert redactor.text(f"<{secret[:shown]}...{secret[-shown:]}>") == "<[redacted]...[redacted]>"


@pytest.mark.parametrize(
    ("text", "masked"),
    [
        ("postgres://me:hunter@db/shop", "postgres://me:[redacted]@db/shop"),
        ("Authorization: Bearer abc.def.123", "Authorization: Bearer [redacted]"),
        ("{'password': 'hunter22'}", "{'password': '[redacted]'}"),
        ("key AKIA" + "A" * 16, "key [redacted]"),
        ("\x1b[31mkey \x1b[7mAKIA\x1b[27m" + "A" * 16, "key [redacted]"),
        ("assert token == expected_token2", None),
        ("login(password=password)", None),
        ("http://localhost:8000/a@b", None),
    ],
)
def test_text_in_the_shape_of_a_credential_is_masked(text, masked):
    assert Redactor({}).text(text) == (masked or text)


@pytest.mark.parametrize("piece", ["password=", "eyJ-", "://", "Bearer "])
def test_long_output_that_is_nearly_a_secret_everywhere_is_left_alone(piece):
    """A pattern that looked to the end from each piece would need minutes for this."""
    assert Redactor({}).text(piece * 50_000) == piece * 50_000


class TestConsent:
    @pytest.fixture(autouse=True)
    def home(self, project, monkeypatch):
        monkeypatch.setenv("ASSERTIVA_HOME", str(project.home))

    def test_it_is_for_one_project_and_read_however_it_was_saved(self, project):
        text = f'[[Project]]\r\nRoot = "{project.root}/"\r\nprovision = true\r\nenv = "A"\r\n'
        project.write({"../home/consent.toml": text.encode("utf-8-sig")})
        assert read_consent(project.root) == Consent(provision=True, env=("A",))
        assert read_consent(project.root / "inner") == Consent()

    def test_a_file_in_the_project_gives_none(self, project, monkeypatch):
        project.write({"consent.toml": f'[[project]]\nroot = "{project.root}"\nprovision = true\n'})
        assert read_consent(project.root) == Consent()
        monkeypatch.setenv("ASSERTIVA_HOME", str(project.root))
        with pytest.raises(Refusal, match="cannot consent for you"):
            read_consent(project.root)

    @pytest.mark.parametrize(
        ("text", "words"),
        [
            ('[[project]]\nroot = "shop"\n', "absolute path"),
            ('[[project]]\nroot = "/a"\nprovison = true\n', "Did you mean 'provision'"),
            ('[[project]]\nroot = "/a"\nprovision = "no"\n', "true or false"),
            ("provision = true\n", r"under \[\[project\]\]"),
            ("version = 2\n", "Upgrade"),
            ("[[project\n", "cannot be read"),
        ],
    )
    def test_a_mistake_is_named(self, project, text, words):
        project.write({"../home/consent.toml": text})
        with pytest.raises(Refusal, match=words):
            read_consent(project.root)


def test_fingerprints_see_through_a_restored_time_and_into_packages(project):
    root = project.write({"a.txt": "one", "run.sh": "", "node_modules/x/index.js": "", "b/__pycache__/c.pyc": ""}).root
    prints, before = Fingerprints(root, with_packages=True), (root / "a.txt").stat()
    project.write({"a.txt": "two", "node_modules/x/index.js": "x", "b/__pycache__/c.pyc": "x"})
    os.utime(root / "a.txt", ns=(before.st_atime_ns, before.st_mtime_ns))
    (root / "run.sh").chmod(0o755)
    assert prints.changes() == ["a.txt", "node_modules/x/index.js", "run.sh"]


def test_typescripts_cache_is_a_change_only_outside_installed_packages(project):
    prints = Fingerprints(project.write({"node_modules/vitest/index.js": ""}).root, with_packages=True)
    project.write({"node_modules/vitest/tsconfig.tsbuildinfo": "", "tsconfig.tsbuildinfo": ""})
    assert prints.changes() == ["tsconfig.tsbuildinfo"]
