"""The recipe workbench: a form in the browser, for people who do not write JSON."""
