"""Run a policy with its layout in MuJoCo.

`stage` completes a robot's model, `runnable` ties a layout to the robot that it was made for, a
`View` leads from there to the model, and a `Walker` puts the three together. `certify run`, the
suite `walk` and the check of `export` all go through it.
"""
