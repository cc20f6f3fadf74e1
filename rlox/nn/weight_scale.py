"""The size of the hidden weights, as a part of the learner's state."""

from collections.abc import Sequence

from rlox.nn.network import Network
from rlox.part import Part


class WeightScale(Part):
    """The norm of each hidden layer's weights, in MLPs with `pnorm`.

    Their output does not depend on these norms, so growth acts as a step-size decay that nobody chose.
    Setting them leaves the function as it is, and rescales the optimiser's state to the new gradients.
    """

    is_view = True
    drifts = True

    def __init__(self, networks: Sequence[Network]) -> None:
        self._networks = networks

    def get_state(self) -> list[list[float]]:
        # By way of the CPU, since MPS has no float64.
        return [
            [
                network.weights[name].detach().cpu().double().norm().item()
                for name, _ in _hidden_layers(network)
            ]
            for network in self._networks
        ]

    def set_state(self, state: list[list[float]]) -> None:
        for network, wanted, current in zip(self._networks, state, self.get_state(), strict=True):
            so_far = 1.0
            for (weight, bias), target, norm in zip(_hidden_layers(network), wanted, current, strict=True):
                so_far *= target / norm
                for name, factor in ((weight, target / norm), (bias, so_far)):
                    network.weights[name].detach().mul_(factor)
                    network.traces[name].div_(factor)
                    network.scales[name].div_(factor**network.rule.scale_power)


def _hidden_layers(network: Network) -> list[tuple[str, str]]:
    names = [name for name in network.weights if name not in network.head_names]
    return list(zip(names[::2], names[1::2], strict=True))
