"""One module for each group of commands. Each imports the scientific stack only when it runs."""
