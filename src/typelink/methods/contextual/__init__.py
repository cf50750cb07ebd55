"""The default method, which also reads the rest of the document."""

# Inputs are numbered as they are declared, and compiled code keeps those numbers. Importing the
# method here makes the order the same, whichever of its modules a program asks for.
from typelink.methods.contextual.method import Contextual

__all__ = ["Contextual"]
