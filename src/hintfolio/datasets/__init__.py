"""The bundled sample and the simulators."""
