"""The default method: a joint model of types and links that also reads the rest of the document."""
