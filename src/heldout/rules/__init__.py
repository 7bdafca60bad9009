"""One file a rule: measurements in, a finding out."""
