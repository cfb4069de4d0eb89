"""Events, verdicts, the point, judge and host protocols, and the router that joins them."""
