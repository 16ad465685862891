# A memory: the running sum of the steps' embeddings.
name: sum
width: 192      # of the embedding, the memory and the dense layers
layers: 1       # dense layers after the memory
