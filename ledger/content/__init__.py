"""The only place that holds users' content: originals, subjects, documents and sessions."""
