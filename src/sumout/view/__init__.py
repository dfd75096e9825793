"""A local page on which to click findings and watch the bars move."""
