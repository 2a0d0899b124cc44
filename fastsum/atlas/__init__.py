"""All that a report shows, worked out at once: calendar ranges, and the topics, stories and words in them."""
