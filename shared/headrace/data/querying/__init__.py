"""A user's SQL over tables of text: parsed, given its values, and made to compare rightly."""
