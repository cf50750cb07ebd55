"""The methods: each scores the (type, link) pairs of a batch and chooses one a mention."""
