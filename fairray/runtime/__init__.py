"""Ray start-up, Ray Data pools, the Ray Train loop and the run store."""
