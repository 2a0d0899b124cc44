"""Posts to words and to a CSR matrix, through one tokenizer for files and streams."""
