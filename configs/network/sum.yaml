# A memory: the running sum of the steps' embeddings.
name: sum
width: 192
layers: 1       # dense layers after the memory
