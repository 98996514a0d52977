"""The base class of all settings, `--set` overrides, and the registry of plug-ins."""
