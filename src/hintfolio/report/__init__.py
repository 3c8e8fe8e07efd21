"""Arms and verdicts as terminal text, HTML and files."""
