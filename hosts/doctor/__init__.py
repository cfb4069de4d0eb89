"""Report on jevk itself: `jevk doctor`, and the status and ledger tools."""
