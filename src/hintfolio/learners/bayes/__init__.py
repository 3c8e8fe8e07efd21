"""The learner for which hints are the prior."""
