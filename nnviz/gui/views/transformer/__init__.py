"""What a class sees of a transformer: its stream of tokens, its heads and its embeddings."""
