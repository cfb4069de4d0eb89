"""Find, read and edit `config.yaml`."""
