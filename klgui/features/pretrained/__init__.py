"""DINOv2-small (Oquab et al. 2023; Meta, Apache-2.0), a network that has learned to describe photos."""
