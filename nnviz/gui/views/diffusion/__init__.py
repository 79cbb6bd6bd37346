"""The views of diffusion: how samples come out of noise, and what the network learns from."""
