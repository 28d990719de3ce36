"""The parameters of each of the host's points. Only a type checker sees them, in the SDK."""

from hookpoint.shapes import __getattr__ as __getattr__
