"""One package for each agent. An adapter never imports another adapter."""
