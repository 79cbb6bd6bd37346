"""What is particular to an experiment in diffusion."""
