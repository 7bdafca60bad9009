"""Language models and their benchmarks: a product of its own, which the audit never imports."""
