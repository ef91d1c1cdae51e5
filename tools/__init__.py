"""What dev.py and the tests need to set up a machine, and the scripts that keep the docs in step."""
