"""The genetic rule learner of Thomas & Sycara (2000)."""
