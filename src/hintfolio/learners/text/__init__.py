"""Learners that read posts: `Tone`, and the classifier of Thomas & Sycara (2000)."""
