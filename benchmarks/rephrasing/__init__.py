"""How often `heldout overlap` finds a rephrased item, and how often it flags a clean one."""
