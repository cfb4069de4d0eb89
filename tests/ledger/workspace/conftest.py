import pytest

from tests.ledger.workspace.agent import Agent, Project, lines


@pytest.fixture
def folder(tmp_path):
    """No repository."""
    return Project(tmp_path / "project")


@pytest.fixture
def project(folder):
    """A repository with a changed, an untracked and some ignored files."""
    folder.commit(
        {".gitignore": ".env\ndist/\ndata/\n", "src/app.py": lines("app"), "src/db.py": lines("db")}
    )
    return folder.put(
        {
            "src/app.py": lines("app") + lines("unsaved", 3),
            "notes/plan.md": lines("plan"),
            ".env": "PORT=8000\n",
            "data/orders.csv": lines("order"),
            "dist/app.js": lines("built"),
        }
    )


@pytest.fixture
def agent(folder):
    return Agent(folder)
