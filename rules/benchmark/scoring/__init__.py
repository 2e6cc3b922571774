"""Model fitting, metrics and confidence intervals."""
