"""How well `heldout monitor` does on real tables whose new labels are hidden. Run: python -m benchmarks.monitoring"""
