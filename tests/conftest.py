import pytest


@pytest.fixture(autouse=True)
def own_working_folder(tmp_path_factory, monkeypatch):
    """No test writes into the checkout, or reaches W&B's servers."""
    monkeypatch.chdir(tmp_path_factory.mktemp("cwd"))
    monkeypatch.setenv("WANDB_ERROR_REPORTING", "false")
    monkeypatch.setenv("SDL_VIDEODRIVER", "dummy")
    monkeypatch.delenv("WANDB_MODE", raising=False)
