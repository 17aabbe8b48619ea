"""An export's Python package; `init.in` becomes this file there."""
