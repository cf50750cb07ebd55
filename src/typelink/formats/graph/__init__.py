"""From mentions to the nodes of a graph: one for each entity, however it is named."""
