"""What a command decides and checks before any work: its recipe, stages, model and costs."""
