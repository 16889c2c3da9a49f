"""`make bench`: each goal as a ratio or a figure, measured side by side in one run."""
