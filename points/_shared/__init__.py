"""Code that several points use. A point never imports another point."""
