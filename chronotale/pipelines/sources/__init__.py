"""A reader for each kind of input. Each makes a `Plan`, whose chunks become batches of core's records."""
