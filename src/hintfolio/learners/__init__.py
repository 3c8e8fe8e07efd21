"""Everything that turns markets into out-of-sample scores."""
