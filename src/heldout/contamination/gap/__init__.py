"""How far language models drop from public questions to fresh ones."""
