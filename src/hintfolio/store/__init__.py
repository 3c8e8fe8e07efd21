"""What is kept on disk: the saved study and the folder of results."""
