# A memory: the running sum of the steps' embeddings.
name: sum
width: 128
layers: 1       # dense layers after the memory
