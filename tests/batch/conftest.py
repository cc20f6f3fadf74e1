import pytest
import torch


@pytest.fixture
def use_plain_torch(monkeypatch):
    """Call it to send tensors down the path that they take on a GPU."""
    return lambda: monkeypatch.setattr(torch.Tensor, "is_cpu", False, raising=False)


@pytest.fixture(params=["kernels", "plain torch"])
def either_path(request, use_plain_torch):
    if request.param == "plain torch":
        use_plain_torch()
