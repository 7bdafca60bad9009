"""Files and frames in, one typed table out."""
