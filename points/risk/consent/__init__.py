"""Did the user ask for a loss? `strict` answers for the irreversible, and `generous` for what is saved."""
