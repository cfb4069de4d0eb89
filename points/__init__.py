"""The decision points, and the judgment tools."""
