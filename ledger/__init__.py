"""The ledger, the content store, and the evidence that promotes a point."""
