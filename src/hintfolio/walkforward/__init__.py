"""The schedule of windows, the seeds, and the running of jobs."""
