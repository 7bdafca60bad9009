"""Settings, measurements, findings, reports and errors: typed and frozen."""
