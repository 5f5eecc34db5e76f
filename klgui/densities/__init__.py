"""From bags to histograms, Gaussians and mixtures, held as stacked arrays."""
