"""The method's code, put on the runtime."""
