"""What the user's requests to the model cost, and what the points saved of that or would save."""
