"""Reports as text, pages and charts. Nothing here computes a statistic."""
