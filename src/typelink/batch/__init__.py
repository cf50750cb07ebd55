"""From checked records to the arrays that every method reads."""
