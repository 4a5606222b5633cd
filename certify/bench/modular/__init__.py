"""The suite `modular`: the modular robots and graph policies of Whitman et al., in PyBullet."""
