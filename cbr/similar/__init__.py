"""Finding similar parts, exactly or through the cluster tree, and browsing that tree."""
