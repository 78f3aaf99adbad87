"""What a site has taught the reader, as it is applied. `ml_engine.teaching` does the learning."""
