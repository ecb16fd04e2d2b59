"""A framework finds modules and templates by itself, and keeps them after the first test."""

import pytest

from pytest_assertiva.selection.choice import select
from pytest_assertiva.settings import Settings

FILES = {
    "pyproject.toml": "[tool.pytest.ini_options]\npythonpath = ['.']\nDJANGO_SETTINGS_MODULE = 'blog.conf'\n",
    "blog/__init__.py": "",
    "blog/conf.py": """
        SECRET_KEY = "x"
        ROOT_URLCONF = "blog.urls"
        INSTALLED_APPS = ["blog"]
        DATABASES = {"default": {"ENGINE": "django.db.backends.sqlite3", "NAME": ":memory:"}}
        TEMPLATES = [{"BACKEND": "django.template.backends.django.DjangoTemplates", "APP_DIRS": True}]
    """,
    "blog/urls.py": "from django.urls import path\nfrom blog import views\n"
    "urlpatterns = [path('', views.Home.as_view())]\n",
    "blog/views.py": "from django.views import generic\n"
    "class Home(generic.TemplateView):\n    template_name = 'a.html'\n",
    "blog/templates/a.html": "Hello",
    "blog/migrations/__init__.py": "",
    "blog/models.py": "",
    "blog/migrations/0001_seed.py": """
        from django.db import migrations

        def seed(apps, editor):
            editor.execute("CREATE TABLE seeds (n)")

        class Migration(migrations.Migration):
            operations = [migrations.RunPython(seed)]
    """,
    "test_blog.py": """
        import pytest
        from django.db import connection

        def test_first(client):
            assert client.get("/")

        def test_page(client):
            assert client.get("/").content == b"Hello"

        def test_database(db):
            assert connection

        @pytest.mark.django_db
        def test_seeds():
            assert "seeds" in connection.introspection.table_names()
    """,
}


@pytest.fixture(scope="module")
def blog(make_project):
    project = make_project(FILES).commit()
    result = project.run("--assertiva", plugins=["pytest_django.plugin"])
    assert result.status == 0, result.output
    return project


@pytest.mark.parametrize(
    ("path", "old", "new", "broken"),
    [
        ("blog/templates/a.html", "Hello", "Bye", "test_page"),
        ("blog/views.py", "a.html", "b.html", "test_page"),
        ("blog/urls.py", "''", "'home'", "test_page"),
        ("blog/conf.py", "True", "False", "test_page"),
        ("blog/migrations/0001_seed.py", "seeds", "weeds", "test_seeds"),
    ],
)
def test_a_test_that_meets_only_what_the_framework_kept_is_chosen(blog, monkeypatch, path, old, new, broken):
    monkeypatch.setenv("ASSERTIVA_HOME", str(blog.home))
    file = blog.root / path
    original = file.read_text()
    file.write_text(original.replace(old, new))
    try:
        selection = select(blog.root, "HEAD", Settings())
        assert (selection.verdict(f"test_blog.py::{broken}").chosen, selection.recorded.notes) == (True, [])
    finally:
        file.write_text(original)
