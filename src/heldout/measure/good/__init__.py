"""Is the score good? Metrics, baselines, challengers and the noise floor."""
