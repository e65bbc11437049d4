"""What is known and how it is organised: records, the store, the vocabulary, the search index and the cluster tree."""
