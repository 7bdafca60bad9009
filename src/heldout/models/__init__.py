"""Any model behind one small interface."""
