"""What the Headrace services share."""
